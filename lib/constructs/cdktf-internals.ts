import type { App, StackAnnotation, TerraformStack } from 'cdktf';
import type { IConstruct } from 'constructs';
import { recordOf } from '../core/collections';
import type { CallSite } from './call-site';

// Everything that knows how CDKTF works inside. Each hook wraps one object; nothing global is touched.

type Json = Record<string, unknown>;

export interface StackHooks {
  /** Sees the finished JSON before it is written, with every override and Aspect applied. It may throw. */
  rendered(json: Json): void;
  /** Annotations for the manifest, from which the CLI prints them. */
  annotations(): StackAnnotation[];
  refuseHcl(): never;
}

/** Validations can be skipped and error annotations come after the write; rendering always runs, and runs once. */
export function hookStack(stack: TerraformStack, hooks: StackHooks): void {
  const render = stack.toTerraform.bind(stack);
  stack.toTerraform = (): Json => {
    const json = render() as Json;
    hooks.rendered(json);
    return json;
  };
  stack.toHclTerraform = hooks.refuseHcl;

  const stock = stack.synthesizer;
  stack.synthesizer = {
    synthesize(session) {
      if (session.manifest.hclOutput) hooks.refuseHcl();
      stock.synthesize(session);
      session.manifest.forStack(stack).annotations.push(...hooks.annotations());
    },
  };
}

/** Aspects on the App never run, and its validations run after the files are written. */
export function beforeSynth(app: App, action: () => void): void {
  const synth = app.synth.bind(app);
  app.synth = () => {
    action();
    synth();
  };
}

/** A generated resource does not note where it was made, but the objects for its blocks do. */
export function generatedCallSite(resource: IConstruct): CallSite | undefined {
  const frames = Object.values(resource)
    .map((field) => recordOf(field).creationStack)
    .find(Array.isArray);
  return frames && { stack: frames.join('\n') };
}

/** The literal and token parts of a string, in order. */
export function splitAtTokens(text: string): string[] {
  return text.split(/(\$\{TfToken\[[\w:.-]+\]\})/).filter(Boolean);
}
