import { Section } from "../Section";
import { Deliveries } from "./Deliveries";
import { Subscriptions } from "./Subscriptions";

export function Alerts() {
  return (
    <Section name="Alerts">
      <Subscriptions />
      <Deliveries />
    </Section>
  );
}
