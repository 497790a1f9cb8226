import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { hubUrl } from "@/api/request";

// The parser makes React's elements, so HTML in the text stays text, and it drops `javascript:` addresses.
const COMPONENTS: Components = {
  h1: "h2",
  h2: "h3",
  h3: "h4",
  a: ({ href = "", id, children }) =>
    // A path is one of the app's, which a proxy may have put under a path of its own.
    /^\/(?![/\\])/.test(href) ? (
      <a href={hubUrl(`.${href}`)}>{children}</a>
    ) : (
      // The page's base would send a footnote's link to the catalog.
      <a
        href={href.startsWith("#") ? new URL(href, location.href).href : href || undefined}
        id={id}
        rel="noreferrer"
      >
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
