// LoreDB's plugin for OpenCode. It hands each event to the hook, and adds what that gives back.
// `loredb init` writes this file again, and `loredb init --undo` removes it.
import { execFile } from "node:child_process";

const HOOK = ["loredb", "hook"];
const TIMEOUT_MS = 5000;
const OBSERVED = new Set(["bash", "read", "edit", "write", "apply_patch"]);

export const LoreDB = async ({ client, directory }) => {
  const isSubagent = new Map(); // by session
  const running = new Set();

  // It never rejects: whatever is wrong with LoreDB, the session goes on.
  function fire(name, sessionID, fields = {}) {
    const event = { host: "opencode", hook_event_name: name, session_id: sessionID, ...fields };
    const run = new Promise((resolve) => {
      const hook = execFile(HOOK[0], HOOK.slice(1), { timeout: TIMEOUT_MS }, (_, output) => {
        resolve(output);
      });
      hook.stdin.on("error", () => {});
      hook.stdin.end(JSON.stringify({ ...event, cwd: directory }));
    })
      .then(JSON.parse)
      .catch(() => ({}))
      .finally(() => running.delete(run));
    running.add(run);
    return run;
  }

  async function begin(sessionID) {
    const session = await client.session.get({ path: { id: sessionID } }).catch(() => ({}));
    isSubagent.set(sessionID, Boolean(session.data?.parentID));
    const started = await fire(isSubagent.get(sessionID) ? "SubagentStart" : "SessionStart", sessionID);
    if (started.message) {
      const body = { message: started.message, variant: "warning" };
      client.tui.showToast({ body }).catch(() => {});
    }
    return started.context;
  }

  return {
    // A command's template is sent as if it were typed, so what was typed is put beside it.
    async "command.execute.before"({ command, arguments: typed }, { parts }) {
      for (const part of parts.filter((each) => each.type === "text")) {
        part.metadata = { ...part.metadata, typed: `/${command} ${typed}`.trim() };
      }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const contexts = isSubagent.has(sessionID) ? [] : [await begin(sessionID)];
      if (!isSubagent.get(sessionID)) {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
        const prompt = typed.map((part) => part.metadata?.typed ?? part.text).join("\n");
        contexts.push((await fire("UserPromptSubmit", sessionID, { prompt })).context);
      }
      const text = contexts.filter(Boolean).join("\n");
      if (text) {
        const id = `prt_${message.id.slice("msg_".length)}lore${parts.length}`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
      }
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!OBSERVED.has(tool)) return;
      const { context } = await fire("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_output: tool === "bash" ? result.output : "",
        exit_code: result.metadata?.exit,
      });
      if (context) result.output += `\n\n${context}`;
    },

    async event({ event }) {
      const name = { "session.idle": "Stop", "session.compacted": "PostCompact" }[event.type];
      const sessionID = event.properties?.sessionID;
      if (name && isSubagent.get(sessionID) === false) await fire(name, sessionID);
    },

    // OpenCode does not wait for `event`, but it waits for this.
    async dispose() {
      await Promise.all(running);
      const own = [...isSubagent.keys()].filter((sessionID) => !isSubagent.get(sessionID));
      await Promise.all(own.map((sessionID) => fire("SessionEnd", sessionID)));
    },
  };
};
