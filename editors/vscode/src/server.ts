// Runs `shadowlens lsp`, and holds the state that it last sent.
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, RevealOutputChannelOn, State as ClientState } from "vscode-languageclient/node";
import { applyEdit, serveApply } from "./apply";
import { findBinary } from "./binary";
import { complete } from "./older";
import { copyText, emptyState, type FileTarget, showPreview, type State, stateChanged, stateRequest, type Target } from "./protocol";
import { reason } from "./text";

export type ServerCommand = "preview" | "apply" | "revert" | "verify" | "dismiss" | "showLog" | "copyTurn" | "trySample";

export class Server {
  state: State = emptyState;
  /** Why the server is not running, if it should be. */
  failure: string | undefined;
  /** The server has heard from the daemon, so what the state lacks has ended. */
  synced = false;

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly started = new vscode.EventEmitter<void>();
  private readonly previewAsked = new vscode.EventEmitter<FileTarget>();
  readonly onDidChange = this.changed.event;
  readonly onDidStart = this.started.event;
  readonly onDidAskForPreview = this.previewAsked.event;

  /** The latest start. It is undefined until something needs the server. */
  private starting: Promise<LanguageClient> | undefined;
  private current: LanguageClient | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get wanted(): boolean {
    return this.starting !== undefined;
  }

  /** Starts the server if it has not been started, or has failed. */
  client(): Promise<LanguageClient> {
    return this.failure === undefined && this.starting ? this.starting : this.restart();
  }

  /** Restarts queue up, since two clients cannot both register the server's commands. */
  restart(): Promise<LanguageClient> {
    this.failure = undefined;
    this.starting = this.stop().then(() => this.start());
    return this.starting;
  }

  async stop(): Promise<void> {
    await this.starting?.catch(() => undefined);
    const client = this.current;
    this.current = undefined;
    this.synced = false;
    await client?.dispose().catch((error: unknown) => this.log.warn(`The server did not stop cleanly: ${reason(error)}`));
    this.show(emptyState);
  }

  /** Gives false if the server refuses, which it tells the person itself. */
  async execute(command: ServerCommand, target: Target): Promise<boolean> {
    const client = await this.client();
    const params = { command: `shadowlens.${command}`, arguments: [target] };
    const { ok } = (await client.sendRequest(ExecuteCommandRequest.type, params)) as { ok: boolean };
    return ok;
  }

  private async start(): Promise<LanguageClient> {
    try {
      const command = await findBinary(this.context);
      this.log.info(`Starting ${command} lsp`);
      const client = this.newClient(command);
      this.current = client;
      await client.start();
      await this.sync(client); // the command that caused this start needs the proposals
      this.started.fire();
      return client;
    } catch (error) {
      this.show(emptyState, reason(error));
      throw error;
    }
  }

  private newClient(command: string): LanguageClient {
    const client: LanguageClient = new LanguageClient(
      "shadowlens",
      "Shadowlens",
      { command, args: ["lsp"] },
      {
        // A patch can touch any file, and Apply must know of the unsaved edits in each.
        documentSelector: [{ scheme: "file" }],
        initializationOptions: { stateNotifications: true, clientPreview: true, clientCopy: true, clientApply: true, verify: vscode.workspace.isTrusted },
        middleware: { workspace: { handleApplyEdit: ({ edit }) => applyEdit(client, edit) } },
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    serveApply(client);
    client.onNotification(stateChanged, (state) => this.show(complete(state)));
    client.onNotification(copyText, ({ text }) => copy(text));
    client.onNotification(showPreview, (target) => this.previewAsked.fire(target));
    client.onDidChangeState(({ newState }) => {
      if (client !== this.current) return;
      if (newState === ClientState.Stopped) {
        this.synced = false;
        this.show(emptyState, "the server has stopped");
      } else if (newState === ClientState.Running && this.failure !== undefined) {
        // After a crash the client starts the server again by itself.
        this.sync(client).catch((error: unknown) => this.log.warn(`The server gave no state: ${reason(error)}`));
      }
    });
    return client;
  }

  private async sync(client: LanguageClient): Promise<void> {
    const state = await client.sendRequest(stateRequest);
    this.synced = true;
    this.show(complete(state));
  }

  private show(state: State, failure?: string): void {
    this.state = state;
    this.failure = failure;
    this.changed.fire();
  }
}

async function copy(text: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage("shadowlens: copied. Paste it into the agent's prompt.");
}
