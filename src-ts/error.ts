export interface ErrorBody {
  /** Stable, such as `BASE_NOT_FOUND`. */
  code: string;
  /** The cause. */
  message: string;
  /** The next step. */
  hint: string;
}

/** What the library throws. It has the code and hint that the MCP server would send. */
export class AutomationCoverageError extends Error implements ErrorBody {
  override readonly name = 'AutomationCoverageError';
  readonly code: string;
  readonly hint: string;

  constructor({ code, message, hint }: ErrorBody) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  /** The library, the command line and the server are bundled apart, each with a copy of this class. */
  static override [Symbol.hasInstance](value: unknown): value is AutomationCoverageError {
    return value instanceof Error && value.name === 'AutomationCoverageError';
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}
