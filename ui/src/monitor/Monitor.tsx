import { Missing } from "@/parts/Page";

export default function Monitor() {
  return <Missing />;
}
