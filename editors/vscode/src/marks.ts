// Draws the findings on the patched side of a proposal's previews.
import * as vscode from "vscode";
import { oneLine } from "./text";

export class PreviewMarks implements vscode.Disposable {
  private readonly problems = vscode.languages.createDiagnosticCollection("shadowlens-preview");
  private readonly note = vscode.window.createTextEditorDecorationType({ after: { margin: "0 0 0 2em", fontStyle: "italic" } });
  /** The findings of each patched document, by URI. VS Code keeps a document for a while after its tab has closed. */
  private readonly findings = new Map<string, vscode.Diagnostic[]>();
  private readonly owned = vscode.Disposable.from(
    this.problems,
    this.note,
    vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
      if (isClosed) this.findings.delete(uri.toString()); // a change of language fires this too
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (this.findings.has(document.uri.toString())) this.paint();
    }),
    vscode.window.tabGroups.onDidChangeTabs(() => this.paint()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.paint()),
  );

  dispose(): void {
    this.owned.dispose();
  }

  set(uri: vscode.Uri, findings: vscode.Diagnostic[]): void {
    this.findings.set(uri.toString(), findings);
    this.paint();
  }

  /** Problems lists a preview's findings only while it has a tab. */
  private paint(): void {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const open = new Set(tabs.map((tab) => shownIn(tab)?.toString()));
    for (const [key, findings] of this.findings) {
      if (open.has(key)) this.problems.set(vscode.Uri.parse(key), findings);
    }
    this.problems.forEach((uri) => {
      if (!open.has(uri.toString())) this.problems.delete(uri);
    });
    for (const editor of vscode.window.visibleTextEditors) {
      const findings = this.findings.get(editor.document.uri.toString());
      if (findings) editor.setDecorations(this.note, notes(editor.document, findings));
    }
  }
}

function shownIn({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

/** Writes the most severe finding of each line at its end. */
function notes(document: vscode.TextDocument, findings: vscode.Diagnostic[]): vscode.DecorationOptions[] {
  const byLine = new Map(findings.toSorted((a, b) => b.severity - a.severity).map((finding) => [finding.range.start.line, finding]));
  return [...byLine.values()].map(({ range, message, severity }) => {
    const end = document.lineAt(document.validatePosition(range.start)).range.end;
    const color = new vscode.ThemeColor(`${["editorError", "editorWarning"][severity] ?? "editorInfo"}.foreground`);
    const contentText = oneLine(message.replace(/^Proposed patch: /, ""));
    return { range: new vscode.Range(end, end), renderOptions: { after: { contentText, color } } };
  });
}
