// Shows the files of a proposal or a turn in the diff editor, and keeps those tabs true.
import * as vscode from "vscode";
import { fileLabel, fileRole, origin } from "./names";
import { PreviewMarks } from "./marks";
import type { Change, FileTarget, PreviewFile, State } from "./protocol";
import { previewRequest } from "./protocol";
import { ReadOnlyFiles } from "./readonly";
import type { Server } from "./server";
import { oneLine } from "./text";

const proposalScheme = "shadowlens-preview";
const turnScheme = "shadowlens-turn";

type Side = "original" | "patched";

function toUri({ proposalId, turnId, path }: FileTarget, side: Side): vscode.Uri {
  return vscode.Uri.from({ scheme: turnId ? turnScheme : proposalScheme, path: `/${path}`, query: `${side}=${turnId || (proposalId ?? "")}` });
}

/** Says which file a preview's URI shows. Any other URI gives undefined. */
export function previewTarget(uri: vscode.Uri | undefined): FileTarget | undefined {
  const id = /^(?:original|patched)=(.+)$/.exec(uri?.query ?? "")?.[1];
  if (!uri || id === undefined) return undefined;
  const path = uri.path.slice(1);
  if (uri.scheme === turnScheme) return { turnId: id, path };
  return uri.scheme === proposalScheme ? { proposalId: id, path } : undefined;
}

/** Says which file a tab previews. Any other tab gives undefined. */
export function previewIn(tab: vscode.Tab | undefined): FileTarget | undefined {
  const input = tab?.input;
  if (input instanceof vscode.TabInputTextDiff) return previewTarget(input.original);
  return input instanceof vscode.TabInputText ? previewTarget(input.uri) : undefined;
}

/** Finds the proposal or the turn, if it still has the file. */
function changeOf({ proposals, turns }: State, { proposalId, turnId, path }: FileTarget): Change | undefined {
  const change = turnId ? turns.find(({ id }) => id === turnId) : proposals.find(({ id }) => id === proposalId);
  return change?.files.some((file) => file.path === path) ? change : undefined;
}

export class Previews implements vscode.Disposable {
  private readonly files = new ReadOnlyFiles((uri) => this.read(uri));
  private readonly marks = new PreviewMarks();
  /** For each loaded file, by its patched side's URI, the proposal or turn as it was then. */
  private readonly loaded = new Map<string, string>();
  private readonly owned: vscode.Disposable;

  constructor(private readonly server: Server) {
    const options = { isReadonly: true, isCaseSensitive: true };
    this.owned = vscode.Disposable.from(
      this.files,
      this.marks,
      vscode.workspace.registerFileSystemProvider(proposalScheme, this.files, options),
      vscode.workspace.registerFileSystemProvider(turnScheme, this.files, options),
      vscode.window.tabGroups.onDidChangeTabs(() => this.follow()),
      server.onDidChange(() => this.follow()),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  async open(target: FileTarget): Promise<void> {
    const file = await this.load(target);
    const start = file.diagnostics[0]?.range.start;
    const options = { selection: start && new vscode.Range(start.line, start.character, start.line, start.character) };
    const change = changeOf(this.server.state, target);
    const role = [fileRole(file), change && origin(target.turnId ? "turn" : "patch", change)].filter(Boolean).join(": ");
    const title = oneLine(`${fileLabel(change?.files.find(({ path }) => path === file.path) ?? file)} (${role})`);
    // A turn's edits are on disk, so its diff shows the file itself, where the person can mend them.
    const isReal = Boolean(target.turnId) && file.status !== "deleted";
    const patched = isReal ? vscode.Uri.parse(file.uri) : toUri(target, "patched");
    if (file.status === "untouched") await vscode.commands.executeCommand("vscode.open", patched, options, isReal ? undefined : title);
    else await vscode.commands.executeCommand("vscode.diff", toUri(target, "original"), patched, title, options);
  }

  private async read(uri: vscode.Uri): Promise<string> {
    const target = previewTarget(uri);
    if (!target) throw vscode.FileSystemError.FileNotFound(uri);
    const file = await this.load(target);
    return uri.query.startsWith("original=") ? file.original : file.patched;
  }

  private async load(target: FileTarget): Promise<PreviewFile> {
    const client = await this.server.client();
    const version = JSON.stringify(changeOf(this.server.state, target) ?? null);
    const { files } = await client.sendRequest(previewRequest, target);
    // A patch can delete a file and give its name to another.
    const file = files.find(({ status }) => status !== "deleted") ?? files[0];
    if (!file) throw new Error(`there is no preview of ${target.path}`);
    const patched = toUri(target, "patched");
    this.loaded.set(patched.toString(), version);
    if (!target.turnId) this.marks.set(patched, await client.protocol2CodeConverter.asDiagnostics(file.diagnostics));
    return file;
  }

  /** Reloads each preview whose proposal or turn has changed, and closes those that have ended. */
  private follow(): void {
    if (!this.server.synced) return;
    for (const tab of vscode.window.tabGroups.all.flatMap((group) => group.tabs)) {
      const target = previewIn(tab);
      if (!target) continue;
      const key = toUri(target, "patched").toString();
      const change = changeOf(this.server.state, target);
      if (change) {
        if (this.loaded.get(key) === JSON.stringify(change)) continue;
        this.loaded.set(key, JSON.stringify(change));
        this.files.reload([toUri(target, "original"), toUri(target, "patched")]);
      } else if (!target.turnId || !(tab.isDirty || (tab.isActive && this.loaded.has(key)))) {
        // The diff of a turn stays while the person works in it, though that work may have ended the turn.
        this.loaded.delete(key);
        void vscode.window.tabGroups.close(tab, true).then(undefined, () => undefined); // it may be closing already
      }
    }
  }
}
