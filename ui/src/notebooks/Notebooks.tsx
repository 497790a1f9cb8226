import { Missing } from "@/parts/Page";

export default function Notebooks() {
  return <Missing />;
}
