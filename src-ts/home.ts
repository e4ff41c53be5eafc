// Every bundle is CommonJS and lies directly in dist/, beside the addon and the helper scripts.
export const DIST = __dirname;
