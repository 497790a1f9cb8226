import "./styles/theme.css";
import "./styles/elements.css";
import "./styles/layout.css";
import "./styles/parts.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { cache } from "./api/hooks";
import { App } from "./shell/App";
import { Gate } from "./shell/Gate";

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <Router base={new URL(document.baseURI).pathname.replace(/\/$/, "")}>
      <Gate>
        <App />
      </Gate>
    </Router>
  </QueryClientProvider>,
);
