/**
 * Each nested block of a generated resource keeps a stack trace as text, which took a sixth of a synth. CDKTF shows
 * those only for a token that cannot be resolved. An error that `build` throws is worded later, and keeps its trace.
 */
export function withoutCreationStacks<T>(build: () => T): T {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = () => '';
  try {
    return build();
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
  }
}
