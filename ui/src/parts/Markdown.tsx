import { lazy, Suspense } from "react";

const Rendered = lazy(() => import("./RenderedMarkdown"));

export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Suspense fallback={<p style={{ whiteSpace: "pre-wrap" }}>{text}</p>}>
        <Rendered text={text} />
      </Suspense>
    </div>
  );
}
