import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { entryPoints, manifest } from '../support/manifest.ts';

export const SNAPSHOT = 'test/fixtures/declarations.txt';

const SCRATCH = resolve('dist/test/api');
const ALL_ENTRY_POINTS = resolve(SCRATCH, 'entry-points.d.ts');

/** The built declarations, sorted and without comments. Each other entry point is a namespace. */
export function currentDeclarations(): string {
  const exports = entryPoints.map(({ name, file }) => {
    const namespace = name === manifest.name ? '' : `as ${name.replaceAll(/\W/g, '_')}`;
    return `export * ${namespace} from '../../../${file}';`;
  });
  writeFileSync(ALL_ENTRY_POINTS, exports.join('\n'));
  const compilerOptions = { module: 'nodenext', target: 'esnext', types: ['node'], strict: true };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: resolve(),
      mainEntryPointFilePath: ALL_ENTRY_POINTS,
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: { compilerOptions, files: [ALL_ENTRY_POINTS] },
      },
      apiReport: {
        enabled: true,
        reportFileName: 'report',
        reportFolder: SCRATCH,
        reportTempFolder: SCRATCH,
        // A type that users cannot name still decides what they may pass.
        includeForgottenExports: true,
      },
    },
  });
  Extractor.invoke(config, { messageCallback: (message) => (message.handled = true) });
  const [, code] = readFileSync(resolve(SCRATCH, 'report.api.md'), 'utf8').split(/^```.*\n+/m);
  return code.replaceAll(/^ *\/\/.*\n/gm, '');
}
