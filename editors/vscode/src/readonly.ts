// A read-only file system whose texts come from a function. Unlike those of a content provider, its tabs survive a reload.
import * as vscode from "vscode";

export class ReadOnlyFiles implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;

  constructor(private readonly read: (uri: vscode.Uri) => Promise<string>) {}

  dispose(): void {
    this.changed.dispose();
  }

  reload(uris: vscode.Uri[]): void {
    this.changed.fire(uris.map((uri) => ({ type: vscode.FileChangeType.Changed, uri })));
  }

  /** The byte order mark keeps the person's files.encoding from being applied to the text. */
  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from(`\uFEFF${await this.read(uri)}`);
  }

  /** VS Code reads a file again only if its time has advanced. */
  stat(): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: Date.now(), size: 0 };
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
