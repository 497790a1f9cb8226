import { Missing } from "@/parts/Page";

export default function Admin() {
  return <Missing />;
}
