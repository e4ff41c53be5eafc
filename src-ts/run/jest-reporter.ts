// Stands in for the project's reporters. Jest's own --json writes nothing when it bails.
import fs from 'node:fs';
import { orders } from './orders.js';

interface FileResult {
  testFilePath: string;
  testExecError?: unknown;
  failureMessage?: string | null;
  testResults: {
    fullName: string;
    status: string;
    failureMessages: string[];
    invocations?: number;
  }[];
}

function save(files: FileResult[]): void {
  const testResults = files.map((file) => ({
    name: file.testFilePath,
    message: file.testExecError ? file.failureMessage : null,
    assertionResults: file.testResults,
  }));
  const keys = [
    'testResults',
    'name',
    'message',
    'assertionResults',
    'fullName',
    'status',
    'failureMessages',
    'invocations',
  ];
  fs.writeFileSync(orders.results, JSON.stringify({ testResults }, keys));
}

export default class Reporter {
  onRunStart(): void {
    save([]);
  }

  onRunComplete(_: unknown, { testResults }: { testResults: FileResult[] }): void {
    save(testResults);
  }
}
