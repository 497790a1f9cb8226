// The controls of SchemaForm that hold one value each.
import { useState } from "react";
import { asText, parseJson, prettyJson } from "@/api/json";
import { Field } from "./Form";
import { choicesOf, isSame, type JsonSchema } from "./jsonSchema";

export type InputProps = {
  label: string;
  schema: JsonSchema;
  isRequired: boolean;
  /** Undefined where the document has none. */
  value: unknown;
  onChange: (value: unknown) => void;
};

const INPUT_TYPES: Record<string, string> = { date: "date", email: "email", uri: "url" };
const EXAMPLES: Record<string, string> = {
  "date-time": "2031-04-09T14:30:00Z",
  time: "14:30:00Z",
  duration: "P30D",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
  uuid: "00000000-0000-0000-0000-000000000000",
};

const numberOf = (limit: unknown) => (typeof limit === "number" ? limit : undefined);

export function hintOf({ schema, isRequired }: InputProps): string {
  const said = typeof schema.description === "string" && schema.description;
  const pattern = typeof schema.pattern === "string" && `Matches ${schema.pattern}`;
  return [isRequired && "Required.", said, pattern].filter(Boolean).join(" ");
}

export function ChoiceInput(props: InputProps) {
  const { label, schema, isRequired, value, onChange } = props;
  const choices = choicesOf(schema);
  return (
    <Field label={label} hint={hintOf(props)}>
      <select
        required={isRequired}
        value={JSON.stringify(value) ?? ""}
        onChange={({ target }) => onChange(target.value ? parseJson(target.value) : undefined)}
      >
        <option value="">{isRequired ? "Choose one" : "Not set"}</option>
        {choices.map((choice) => (
          <option key={JSON.stringify(choice.value)} value={JSON.stringify(choice.value)}>
            {choice.label}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function NumberInput(props: InputProps) {
  const { label, schema, isRequired, value, onChange } = props;
  const [first] = useState(value === undefined ? "" : asText(value));
  const read = (text: string) => (/^-?\d+$/.test(text) ? parseJson(String(BigInt(text))) : Number(text));
  return (
    <Field label={label} hint={hintOf(props)}>
      <input
        type="number"
        step="any"
        min={numberOf(schema.minimum)}
        max={numberOf(schema.maximum)}
        required={isRequired}
        defaultValue={first}
        onChange={({ target }) => onChange(target.value ? read(target.value) : undefined)}
      />
    </Field>
  );
}

export function StringInput(props: InputProps) {
  const { label, schema, isRequired, value, onChange } = props;
  const text = typeof value === "string" ? value : "";
  // A one-line input would drop the line breaks.
  const [isLong] = useState(text.includes("\n") || text.length > 100 || Number(schema.maxLength) > 200);
  const format = String(schema.format);
  const shared = {
    value: text,
    required: isRequired,
    placeholder: EXAMPLES[format],
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || undefined),
  };
  return (
    <Field label={label} hint={hintOf(props)}>
      {isLong ? (
        <textarea rows={3} {...shared} />
      ) : (
        <input type={INPUT_TYPES[format] ?? "text"} {...shared} />
      )}
    </Field>
  );
}

/** Text that does not parse keeps its form from being sent. */
export function JsonInput(props: InputProps & { faultOf?: (value: unknown) => string }) {
  const { label, isRequired, value, onChange, faultOf } = props;
  const [text, setText] = useState(prettyJson(value));
  const [fault, setFault] = useState("");
  const take = (typed: string) => {
    try {
      const read = typed.trim() ? parseJson(typed) : undefined;
      const refusal = faultOf?.(read) ?? "";
      if (!refusal && !isSame(read, value)) onChange(read);
      return refusal;
    } catch (error) {
      return `This is not JSON yet: ${(error as Error).message}`;
    }
  };
  return (
    <Field label={label} hint={fault || `${hintOf(props)} In JSON.`}>
      <textarea
        className="mono"
        rows={Math.min(Math.max(text.split("\n").length, 2), 20)}
        spellCheck={false}
        required={isRequired}
        aria-invalid={!!fault}
        value={text}
        onChange={({ target }) => {
          const found = take(target.value);
          target.setCustomValidity(found);
          setFault(found);
          setText(target.value);
        }}
      />
    </Field>
  );
}
