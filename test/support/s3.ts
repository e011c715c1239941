import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { splitS3 } from '../../src/remote/location.ts';
import { credentials, useEndpoint } from './s3-settings.ts';
import { HOST, Server } from './servers.ts';

const BUCKET = 'data';
const SERVICES = ['s3', 'master', 'volume', 'filer'];

function seaweedArgs(ports: readonly number[], folder: string): string[] {
  const keys = { accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey };
  const identities = [
    { name: 'tests', credentials: [keys], actions: ['Admin', 'Read', 'Write', 'List'] },
  ];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  return [
    '-logtostderr',
    'server',
    `-dir=${folder}`,
    `-ip=${HOST}`,
    `-ip.bind=${HOST}`,
    '-master.telemetry=false',
    // A master without peers starts without waiting for an election.
    '-master.peers=none',
    '-master.volumeSizeLimitMB=2048',
    '-volume.max=64',
    '-volume.minFreeSpace=0',
    `-filer.localSocket=${join(folder, 'filer.sock')}`,
    '-s3',
    `-s3.config=${join(folder, 's3.json')}`,
    `-s3.localSocket=${join(folder, 's3.sock')}`,
    '-s3.port.iceberg=0',
    ...SERVICES.flatMap((name, i) => [
      `-${name}.port=${ports[2 * i]}`,
      `-${name}.port.grpc=${ports[2 * i + 1]}`,
    ]),
  ];
}

/** SeaweedFS with one bucket. Starting it points this process, and those that it starts, at it. */
export class S3Server {
  readonly client: S3;
  readonly #server: Server;
  #folders = 0;
  #warming: Promise<void> | undefined;

  private constructor(server: Server) {
    const endpoint = `http://${HOST}:${server.port}`;
    useEndpoint(endpoint);
    this.#server = server;
    this.client = new S3({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
  }

  static async start(): Promise<S3Server> {
    const launch = { program: ['weed'], ports: 2 * SERVICES.length, args: seaweedArgs };
    const s3 = new S3Server(await Server.start(launch));
    await s3.client.createBucket({ Bucket: BUCKET });
    return s3;
  }

  get port(): number {
    return this.#server.port;
  }

  /** A folder that no other test uses, with these files in it. */
  async folder(files: Iterable<readonly [string, string | Uint8Array]> = []): Promise<string> {
    await (this.#warming ??= this.#warmUp());
    const folder = `s3://${BUCKET}/folder-${this.#folders++}`;
    await Promise.all(Array.from(files, ([name, body]) => this.put(`${folder}/${name}`, body)));
    return folder;
  }

  async put(location: string, body: string | Uint8Array, ContentEncoding?: string): Promise<void> {
    await this.client.putObject({ ...splitS3(location), Body: Buffer.from(body), ContentEncoding });
  }

  /** After its first write, version 4.18 holds back or fails others until it is 15 seconds old. */
  async #warmUp(): Promise<void> {
    for (let [written, failures] = [0, 0]; written < 2;) {
      try {
        await this.put(`s3://${BUCKET}/warm-up`, 'x');
        written++;
      } catch (error) {
        if (++failures === 5) throw error;
      }
    }
  }

  /** Every object under a folder, by name. */
  async snapshot(folder: string): Promise<Record<string, string>> {
    const { Bucket, Key: Prefix } = splitS3(`${folder}/`);
    const { Contents = [] } = await this.client.listObjectsV2({ Bucket, Prefix });
    const entries = Contents.map(async ({ Key }) => {
      const { Body } = await this.client.getObject({ Bucket, Key });
      const bytes = Buffer.from(await Body!.transformToByteArray());
      return [Key!.slice(Prefix.length), bytes.toString('latin1')] as const;
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  /** The keys of the unfinished uploads under a folder. */
  async uploads(folder: string): Promise<string[]> {
    const { Bucket, Key: Prefix } = splitS3(`${folder}/`);
    const { Uploads = [] } = await this.client.listMultipartUploads({ Bucket, Prefix });
    return Uploads.map(({ Key }) => Key!);
  }

  async stop(): Promise<void> {
    this.client.destroy();
    await this.#server.stop();
    // No flag moves these into its folder.
    SERVICES.forEach((name, i) => {
      rmSync(`/tmp/seaweedfs-${name}-grpc-${this.#server.ports[2 * i + 1]}.sock`, { force: true });
    });
  }
}
