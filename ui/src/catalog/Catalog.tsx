import { Missing } from "@/parts/Page";

export default function Catalog() {
  return <Missing />;
}
