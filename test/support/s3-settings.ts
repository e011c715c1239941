import { devNull } from 'node:os';
import { adoptSettings } from '../../src/remote/settings.ts';

export const credentials = { accessKeyId: 'dummy-key', secretAccessKey: 'dummy-secret' };

/** With these, a client asks no other server, and reads none of the user's own settings. */
export const settingsFor = (endpoint: string): Record<string, string> => ({
  AWS_ENDPOINT_URL: endpoint,
  AWS_ENDPOINT_URL_S3: endpoint,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: credentials.accessKeyId,
  AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
});

export const useEndpoint = (endpoint: string): void => adoptSettings(settingsFor(endpoint));
