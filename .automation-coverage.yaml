# The other tests load the build, which no fault reaches.
testCommands:
  .: vitest run tests/tables
dismissedFaults:
  - file: 'src-ts/run/guard/servers/redis.ts'
    ids: [fb1faf6b4bf8, f971824ad156, fc894ec771e5]
    reason: 'A number is read only as far as its digits go'
  - file: 'src-ts/run/guard/servers/redis.ts'
    ids: [ffcf1c535f5e, f73ec4da8859]
    reason: 'It only saves copying a long value'
