// The prebuilt packages, named and laid out as napi-rs does.
export const PLATFORMS = [
  'darwin-arm64',
  'darwin-x64',
  'linux-arm64-gnu',
  'linux-arm64-musl',
  'linux-x64-gnu',
  'linux-x64-musl',
  'win32-x64-msvc',
];

export const binaryOf = (platform) => `automation-coverage.${platform}.node`;

export function manifestOf(platform, { name, version, license, engines }) {
  const [os, cpu, abi] = platform.split('-');
  return {
    name: `${name}-${platform}`,
    version,
    description: `The native addon of ${name} for ${platform}.`,
    license,
    engines,
    os: [os],
    cpu: [cpu],
    ...(os === 'linux' && { libc: [abi === 'gnu' ? 'glibc' : 'musl'] }),
    main: binaryOf(platform),
    files: [binaryOf(platform)],
  };
}
