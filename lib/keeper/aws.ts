/**
 * The settings of an AWS client. Its credentials come from the SDK's own chain, which knows Pod Identity and
 * config-file profiles alike. Left alone, the SDK would wait for ever on a connection that has gone quiet.
 */
export function awsConfig(region: string | undefined): { region?: string; requestHandler: object } {
  return { region, requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 } };
}
