// Takes the place of the SDK's JSON Schema validator in the bundle. The engine validates, and Ajv is slow to load.
export { default as process } from 'node:process';

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error('This server is bundled without a JSON Schema validator.');
  }
}
