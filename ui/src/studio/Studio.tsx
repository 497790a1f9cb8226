import { Missing } from "@/parts/Page";

export default function Studio() {
  return <Missing />;
}
