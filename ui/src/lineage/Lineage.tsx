import { Missing } from "@/parts/Page";

export default function Lineage() {
  return <Missing />;
}
