import { Component, type ReactNode } from "react";
import { Button } from "@/parts/Button";
import { Page } from "@/parts/Page";
import { Notice } from "@/parts/States";

type Props = { place: string; children: ReactNode };

/** Keeps a screen's failure, such as a file that an upgrade replaced, from blanking the app. */
export class Crash extends Component<Props, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  componentDidUpdate(before: Props) {
    if (this.state.error && before.place !== this.props.place) this.setState({ error: undefined });
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This view failed">
        <Notice tone="bad" action={<Button onClick={() => location.reload()}>Reload</Button>}>
          {this.state.error.message} The hub may have been upgraded: reload the page.
        </Notice>
      </Page>
    );
  }
}
