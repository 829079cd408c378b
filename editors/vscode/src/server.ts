// Runs `shadowlens lsp`, and holds the state that it last sent.
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, RevealOutputChannelOn, State as ClientState } from "vscode-languageclient/node";
import { findBinary } from "./binary";
import { emptyState, showPreview, type State, stateChanged, stateRequest, type Target } from "./protocol";
import { reason } from "./text";

export class Server {
  state: State = emptyState;
  /** Why the server is not running, if it should be. */
  failure: string | undefined;

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly started = new vscode.EventEmitter<LanguageClient>();
  private readonly previewAsked = new vscode.EventEmitter<{ proposalId: string; path: string }>();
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
    await client?.dispose().catch((error: unknown) => this.log.warn(`The server did not stop cleanly: ${reason(error)}`));
    this.show(emptyState);
  }

  /** The server itself tells the person when it refuses. */
  async execute(command: "preview" | "apply" | "verify" | "dismiss" | "showLog", target: Target): Promise<void> {
    const client = await this.client();
    await client.sendRequest(ExecuteCommandRequest.type, { command: `shadowlens.${command}`, arguments: [target] });
  }

  private async start(): Promise<LanguageClient> {
    try {
      const command = await findBinary(this.context);
      this.log.info(`Starting ${command} lsp`);
      const client = this.newClient(command);
      this.current = client;
      await client.start();
      this.show(await client.sendRequest(stateRequest)); // the command that caused this start needs the proposals
      this.started.fire(client);
      return client;
    } catch (error) {
      this.show(emptyState, reason(error));
      throw error;
    }
  }

  private newClient(command: string): LanguageClient {
    const client = new LanguageClient(
      "shadowlens",
      "Shadowlens",
      { command, args: ["lsp"] },
      {
        // A patch can touch any file, and Apply must know of the unsaved edits in each.
        documentSelector: [{ scheme: "file" }],
        initializationOptions: { stateNotifications: true, clientPreview: true, verify: vscode.workspace.isTrusted },
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    client.onNotification(stateChanged, (state) => this.show(state));
    client.onNotification(showPreview, (target) => this.previewAsked.fire(target));
    client.onDidChangeState(({ newState }) => {
      // After a crash the client starts the server again, and the first state that it sends clears the failure.
      if (newState === ClientState.Stopped && client === this.current) this.show(emptyState, "the server has stopped");
    });
    return client;
  }

  private show(state: State, failure?: string): void {
    this.state = state;
    this.failure = failure;
    this.changed.fire();
  }
}
