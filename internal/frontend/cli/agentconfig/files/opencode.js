// Written by `shadowlens init opencode`. opencode has no command hooks, so this plugin puts its events to shadowlens
// in Claude Code's words. You may add flags, such as --deny, to COMMAND. After any other change, `init` leaves the file alone.
import { execFile } from "node:child_process";
import process from "node:process";

const COMMAND = "shadowlens hook";

const EDIT_TOOLS = ["edit", "write", "apply_patch"];
const EDIT_TIMEOUT_MS = 15_000;
const STOP_TIMEOUT_MS = 70_000;

/**
 * @import { Plugin } from "@opencode-ai/plugin"
 * @import { Message, Part, UserMessage } from "@opencode-ai/sdk"
 *
 * @typedef {object} Answer
 * @property {string} [decision]
 * @property {string} [reason]
 * @property {string} [systemMessage]
 * @property {{additionalContext?: string, permissionDecision?: string, permissionDecisionReason?: string}} [hookSpecificOutput]
 *
 * @typedef {object} Turn
 * @property {UserMessage} prompt The person's message. A block goes to the same agent and model.
 * @property {boolean} answered Whether the model has ended its answer, which it has not after an abort or a refusal.
 * @property {string} [block] The reason for which the turn was continued.
 */

const isHeadless = process.argv.includes("run");

// A block that is sent while `opencode run` is closing starts the plugin a second time, and the two must agree.
/** @type {Map<string, Turn>} The latest turn of each session that a person prompts. */
const turns = new Map();
/** @type {Set<Promise<void>>} The stops that are being checked, or whose block is being answered. */
const stops = new Set();

/** @param {Part[]} parts */
function textOf(parts) {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/**
 * Runs the hook. A missing program, a crash and a time-out all count as no answer.
 * @param {object} payload
 * @param {number} timeout
 * @returns {Promise<Answer>}
 */
function runHook(payload, timeout) {
  const [program = "", ...args] = COMMAND.split(/\s+/);
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout }, (_error, output) => {
      try {
        resolve(JSON.parse(output));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/** @type {Plugin} */
export const Shadowlens = async ({ client, directory }) => {
  /** @type {Map<string, string>} The advice on each edit that is under way. */
  const advice = new Map();

  /**
   * Returns the session that a person prompts. A subagent's session is a child, and its edits belong to that one's turn.
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function topSession(id) {
    const parent = turns.has(id) ? undefined : (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? topSession(parent) : id;
  }

  /**
   * Sends an event, and shows the person what the answer has for them.
   * @param {string} event
   * @param {string} session
   * @param {object} fields
   */
  async function send(event, session, fields) {
    const payload = { client: "opencode", hook_event_name: event, session_id: session, cwd: directory, ...fields };
    const answer = await runHook(payload, event === "Stop" ? STOP_TIMEOUT_MS : EDIT_TIMEOUT_MS);
    const message = answer.systemMessage;
    if (message && isHeadless) {
      process.stderr.write(`${message}\n`);
    } else if (message) {
      await client.tui.showToast({ body: { message, variant: "warning", duration: 15_000 } });
    }
    return answer;
  }

  /**
   * @param {string} id
   * @param {Turn} turn
   */
  async function stop(id, turn) {
    const { decision, reason } = await send("Stop", id, { stop_hook_active: turn.block !== undefined });
    if (decision !== "block" || !reason) return;
    turn.block = reason;
    if (isHeadless) process.stderr.write(`${reason}\n`);
    const { agent, model } = turn.prompt;
    const reply = await client.session.prompt({ path: { id }, body: { agent, model, parts: [{ type: "text", text: reason }] } });
    if (isHeadless) process.stderr.write(`${textOf(reply.data?.parts ?? [])}\n`);
  }

  /**
   * `opencode run` refuses whatever needs the person's permission, but only until the first stop. Later, a question would wait forever.
   * @param {{type: string, properties: object}} event The SDK's types lack this event.
   */
  async function refuseLateQuestion({ type, properties }) {
    if (type !== "permission.asked" || !isHeadless || stops.size === 0) return;
    const { id, sessionID } = /** @type {{id: string, sessionID: string}} */ (properties);
    await client.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body: { response: "reject" } });
  }

  /** @param {string} id */
  function onIdle(id) {
    const turn = turns.get(id);
    if (!turn?.answered) return;
    turn.answered = false;
    const stopping = stop(id, turn)
      .catch(() => {}) // opencode is closing, or the session is gone
      .finally(() => stops.delete(stopping));
    stops.add(stopping);
  }

  /** @param {Message} message */
  function onMessage(message) {
    const turn = turns.get(message.sessionID);
    if (turn && message.role === "assistant") {
      turn.answered = message.finish !== undefined && message.finish !== "tool-calls" && !message.error;
    }
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const prompt = textOf(parts);
      if (prompt === turns.get(sessionID)?.block || (await topSession(sessionID)) !== sessionID) return;
      turns.set(sessionID, { prompt: message, answered: false });
      await send("UserPromptSubmit", sessionID, { prompt });
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (!EDIT_TOOLS.includes(tool)) return;
      const fields = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const said = (await send("PreToolUse", await topSession(sessionID), fields)).hookSpecificOutput;
      if (said?.permissionDecision === "deny") throw new Error(said.permissionDecisionReason);
      if (said?.additionalContext) advice.set(callID, said.additionalContext);
    },

    async "tool.execute.after"({ callID }, result) {
      if (advice.has(callID)) result.output += `\n\n${advice.get(callID)}`;
      advice.delete(callID);
    },

    async event({ event }) {
      if (event.type === "message.updated") onMessage(event.properties.info);
      if (event.type === "session.idle") onIdle(event.properties.sessionID);
      await refuseLateQuestion(event);
    },

    // `opencode run` ends as soon as the session is idle, and waits only for this.
    async dispose() {
      while (isHeadless && stops.size > 0) await Promise.all(stops);
    },
  };
};
