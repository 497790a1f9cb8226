// What `@/graphql` is in the bundle. The generated module gives each operation its types, but would also
// put every screen's operations into the first load.
export function graphql(text: string): string {
  return text;
}
