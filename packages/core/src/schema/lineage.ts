/** A class and its ancestors, the oldest first, so that what a subclass says comes last and wins. */
export function lineage(type: object): object[] {
  const chain: object[] = [];
  for (let link: unknown = type; typeof link === 'function'; link = Object.getPrototypeOf(link)) chain.unshift(link);
  return chain;
}
