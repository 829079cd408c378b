// Shows the files of a proposal in the diff editor, with the findings on the patched side.
import path from "node:path";
import * as vscode from "vscode";
import { type PreviewFile, previewRequest } from "./protocol";
import type { Server } from "./server";
import { oneLine } from "./text";

const scheme = "shadowlens-preview";

interface Address {
  proposalId: string;
  path: string;
  side: "original" | "patched";
}

function toUri({ proposalId, path, side }: Address): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${path}`, query: `${side}=${proposalId}` });
}

/** Says what a preview's URI shows. Any other URI gives undefined. */
export function previewAddress(uri: vscode.Uri | undefined): Address | undefined {
  const [, side, proposalId] = /^(original|patched)=(.+)$/.exec(uri?.query ?? "") ?? [];
  if (uri?.scheme !== scheme || proposalId === undefined) return undefined;
  return { proposalId, path: uri.path.slice(1), side: side === "original" ? side : "patched" };
}

function shownIn({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly problems = vscode.languages.createDiagnosticCollection("shadowlens-preview");
  private readonly note = vscode.window.createTextEditorDecorationType({ after: { margin: "0 0 0 2em", fontStyle: "italic" } });
  /** The findings of each patched document, by URI. VS Code keeps a document for a while after its tab has closed. */
  private readonly findings = new Map<string, vscode.Diagnostic[]>();
  private readonly owned: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.owned = vscode.Disposable.from(
      this.problems,
      this.note,
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
        if (isClosed) this.findings.delete(uri.toString()); // a change of language fires this too
      }),
      vscode.window.tabGroups.onDidChangeTabs(() => this.paint()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.paint()),
      server.onDidChange(() => this.closeEnded()),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  async open(proposalId: string, filePath: string): Promise<void> {
    const { file, findings } = await this.load({ proposalId, path: filePath, side: "patched" });
    const side = (side: Address["side"]) => toUri({ proposalId, path: file.path, side });
    const start = findings[0]?.range.start;
    const options: vscode.TextDocumentShowOptions = { selection: start && new vscode.Range(start, start) };
    const author = this.server.state.proposals.find(({ id }) => id === proposalId)?.author ?? "an agent";
    const deed = file.status === "untouched" ? "affected" : file.status;
    const title = oneLine(`${path.posix.basename(file.path)} (as ${deed} by ${author}'s patch)`);
    if (file.status === "untouched") await vscode.commands.executeCommand("vscode.open", side("patched"), options, title);
    else await vscode.commands.executeCommand("vscode.diff", side("original"), side("patched"), title, options);
    this.paint();
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const address = previewAddress(uri);
    if (!address) throw new Error("This is not the address of a preview.");
    const { file } = await this.load(address);
    this.paint();
    return file[address.side];
  }

  private async load(address: Address): Promise<{ file: PreviewFile; findings: vscode.Diagnostic[] }> {
    const client = await this.server.client();
    const { files } = await client.sendRequest(previewRequest, { proposalId: address.proposalId, path: address.path });
    // A patch can delete a file and give its name to another.
    const file = files.find(({ status }) => status !== "deleted") ?? files[0];
    if (!file) throw new Error(`the proposal has no file ${address.path}`);
    const findings = await client.protocol2CodeConverter.asDiagnostics(file.diagnostics);
    this.findings.set(toUri({ ...address, side: "patched" }).toString(), findings);
    return { file, findings };
  }

  /** Problems lists a preview's findings only while it has a tab. */
  private paint(): void {
    const open = new Set(allTabs().map((tab) => shownIn(tab)?.toString()));
    for (const [key, findings] of this.findings) {
      const uri = vscode.Uri.parse(key);
      if (!open.has(key)) this.problems.delete(uri);
      else if (!this.problems.has(uri)) this.problems.set(uri, findings);
    }
    this.problems.forEach((uri) => {
      if (!open.has(uri.toString())) this.problems.delete(uri);
    });
    for (const editor of vscode.window.visibleTextEditors) {
      const findings = this.findings.get(editor.document.uri.toString());
      if (findings) editor.setDecorations(this.note, notes(editor.document, findings));
    }
  }

  private closeEnded(): void {
    const ended = allTabs().filter((tab) => {
      const address = previewAddress(shownIn(tab));
      return address && !this.server.state.proposals.some(({ id }) => id === address.proposalId);
    });
    if (ended.length > 0) void vscode.window.tabGroups.close(ended, true);
  }
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/** Writes the gravest finding of each line at its end. */
function notes(document: vscode.TextDocument, findings: vscode.Diagnostic[]): vscode.DecorationOptions[] {
  const byLine = new Map(findings.toSorted((a, b) => b.severity - a.severity).map((finding) => [finding.range.start.line, finding]));
  return [...byLine.values()].map(({ range, message, severity }) => {
    const end = document.lineAt(document.validatePosition(range.start)).range.end;
    const color = new vscode.ThemeColor(`${["editorError", "editorWarning"][severity] ?? "editorInfo"}.foreground`);
    const contentText = oneLine(message.replace(/^Proposed patch: /, ""));
    return { range: new vscode.Range(end, end), renderOptions: { after: { contentText, color } } };
  });
}
