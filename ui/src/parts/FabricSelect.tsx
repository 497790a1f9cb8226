import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import { useParameters } from "./links";

const FABRICS = graphql(`query FabricNames { fabrics(first: 1000) { nodes { name } } }`);

export function useFabricNames(): string[] {
  return useRead(FABRICS, {}).data?.fabrics.nodes.map(({ name }) => name) ?? [];
}

/** The fabric in the URL. Without one, code goes to `test` or the only fabric, and never to a guess. */
export function useFabric() {
  const names = useFabricNames();
  const [parameters, change] = useParameters();
  const usual = names.length === 1 ? names[0] : names.find((name) => name === "test");
  const choose = (fabric: string) => change({ fabric }, { replace: true });
  return { names, fabric: parameters.get("fabric") ?? usual ?? "", choose };
}

export function FabricSelect({ names, fabric, choose }: ReturnType<typeof useFabric>) {
  return (
    <select aria-label="Fabric" value={fabric} onChange={(event) => choose(event.target.value)}>
      {!names.includes(fabric) && <option value={fabric}>{fabric || "Choose a fabric"}</option>}
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
