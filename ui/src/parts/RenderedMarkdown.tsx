import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

// The parser makes React's elements, so HTML in the text stays text, and it drops `javascript:` addresses.
const COMPONENTS: Components = {
  h1: "h2",
  h2: "h3",
  h3: "h4",
  a: ({ href, children }) => (
    <a href={href || undefined} rel="noreferrer">
      {children}
    </a>
  ),
  // Nothing loads from another host.
  img: ({ src, alt }) => (
    <a href={src || undefined} rel="noreferrer">
      {alt || "An image"}
    </a>
  ),
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

export default function RenderedMarkdown({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  );
}
