/** A request or reply, in the shape that docs/api.md gives it. */
type Json = Record<string, any>;
type Memory = Json & { id: number; data: string; tags: string[] };
type Child = Node | string | number | false | null | undefined | Child[];
type Params = Record<string, string | number | null | undefined>;

/** What a view is drawn for. */
interface Place {
  params: URLSearchParams;
  namespace: string;
  namespaces: Json[];
  /** The time that the whole page is shown as of. */
  at: number | undefined;
  whoami: Json;
  /** Aborted when the view is left. */
  signal: AbortSignal;
  /** State that outlasts a redraw, and is there again after Back. */
  kept: Map<string, any>;
  /** Calls an operation in this namespace, as of `at`. */
  read(operation: string, fields?: Json): Promise<Json>;
  mayWrite(namespace?: string): boolean;
  redraw(): Promise<void>;
}
