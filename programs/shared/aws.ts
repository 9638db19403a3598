/**
 * The settings of an AWS client. Its credentials come from the SDK's own chain, which knows Pod Identity and
 * config-file profiles alike. Left alone, the SDK would wait for ever on a connection that has gone quiet.
 */
export function awsConfig(region: string | undefined): { region?: string; requestHandler: object } {
  return { region, requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 } };
}

/** The items of all the pages that one of the SDK's paginators gives. */
export async function allPages<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  return (await Array.fromAsync(pages)).flatMap((page) => itemsOf(page) ?? []);
}

export interface Tag {
  readonly Key: string;
  readonly Value: string;
}

export interface Tagged {
  readonly Tags?: readonly { readonly Key?: string; readonly Value?: string }[];
}

export function tagOf({ Tags }: Tagged, key: string): string | undefined {
  return Tags?.find(({ Key }) => Key === key)?.Value;
}

export function tagFilter(key: string, value: string): { Name: string; Values: string[] } {
  return { Name: `tag:${key}`, Values: [value] };
}
