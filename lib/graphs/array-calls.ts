// A captured copy or fill. Their device arrays are the graph's own references.
import { accessOf } from '../arrays/copy-parts.js';
import { copy, type Side, sidesOf, wholeTransfer } from '../arrays/copy.js';
import { DeviceArray, requireLive, type Span } from '../arrays/device-array.js';
import { overlap, specOf } from '../arrays/device-copy.js';
import { doublingCopies, fill, overwriteFlagOf, type Pattern, patternOf } from '../arrays/fill.js';
import type { CommandWriter } from '../commands/writer.js';
import { poisonWordOf } from '../memory/block.js';
import { HostView } from '../memory/host-view.js';
import { Flag } from '../native/layouts/commands.js';
import { Access } from '../transactions/encoder.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import type { Call } from './call.js';
import type { GraphContext } from './context.js';
import type { Needs } from './needs.js';
import type { ProgramBuilder } from './program.js';

function checkSide({ transactions }: GraphContext, needs: Needs, side: Side): void {
  if (side instanceof HostView) {
    needs.addHostCopy(side.require());
    return;
  }
  const add = (): undefined => {
    needs.addSpan(side);
  };
  void transactions.run(undefined, 0, add, undefined);
}

/** `scratch` is either side, if one is the graph's own memory. Call it inside `builder.locked`. */
export function addCopy(builder: ProgramBuilder, target: Span, source: Span, scratch?: Span): void {
  [source, target].forEach(requireLive);
  const uses = [source, target].map((span) => ({
    block: span.buffer.block,
    access: span === scratch ? Access.Exclusive : accessOf(span),
  }));
  builder.addSteps(uses, (writer) => {
    writer.copy(overwriteFlagOf(target), specOf(target, source));
  });
}

export class CopyCall implements Call {
  readonly label = 'copy';
  readonly #context: GraphContext;
  readonly #values: readonly [unknown, unknown];
  readonly #sides: readonly [Side, Side];

  constructor(context: GraphContext, target: unknown, source: unknown) {
    this.#context = context;
    this.#values = [target, source];
    this.#sides = sidesOf(target, source);
  }

  check(needs: Needs): void {
    for (const side of this.#sides) checkSide(this.#context, needs, side);
  }

  build(builder: ProgramBuilder): void {
    const [target, source] = this.#sides;
    if (target.bytes === 0) return;
    if (target instanceof HostView) this.#buildTransfer(builder, source as Span, target, true);
    else if (source instanceof HostView) this.#buildTransfer(builder, target, source, false);
    else buildDeviceCopy(builder, target, source);
  }

  issue(submission: Submission): Completion {
    const queue = { encoder: this.#context.encoder, submission };
    return copy(queue, () => queue, ...this.#values);
  }

  #buildTransfer(builder: ProgramBuilder, span: Span, host: HostView, isDownload: boolean): void {
    const transfer = wholeTransfer(span, accessOf(span), host, isDownload);
    builder.locked((): undefined => {
      requireLive(span);
      builder.prepare(transfer.block);
    });
    builder.addHostPart((): undefined => {
      this.#context.encoder.transfer(transfer);
    });
  }
}

/** No driver copies between ranges that overlap, so those go by way of scratch memory. */
function buildDeviceCopy(builder: ProgramBuilder, target: Span, source: Span): void {
  const scratch = overlap(target, source) ? builder.scratch(source.bytes) : undefined;
  builder.locked((): undefined => {
    if (scratch) addCopy(builder, scratch, source, scratch);
    addCopy(builder, target, scratch ?? source, scratch);
  });
}

export class FillCall implements Call {
  readonly label = 'fill';
  readonly #context: GraphContext;
  readonly #span: Span;
  readonly #value: unknown;
  readonly #pattern: Pattern;

  constructor(context: GraphContext, target: unknown, value: unknown) {
    this.#context = context;
    this.#span = DeviceArray.spanOn(context.device, 'The target of fill', target);
    this.#value = value;
    this.#pattern = patternOf(this.#span, value);
  }

  check(needs: Needs): void {
    checkSide(this.#context, needs, this.#span);
  }

  build(builder: ProgramBuilder): void {
    const span = this.#span;
    if (span.bytes === 0) return;
    builder.locked((): undefined => {
      requireLive(span);
      builder.addSteps([{ block: span.buffer.block, access: Access.Shared }], (writer) => {
        writeFill(writer, span, this.#pattern);
      });
    });
  }

  issue(submission: Submission): Completion {
    return fill(this.#context.encoder, submission, new DeviceArray(this.#span), this.#value);
  }
}

/** A pattern of 8 bytes goes into the first element by halves, so that it needs no upload. */
function writeFill(writer: CommandWriter, span: Span, { low, high, width }: Pattern): void {
  const { address, bytes, buffer } = span;
  const [flags, poisonWord] = [overwriteFlagOf(span), poisonWordOf(buffer.block)];
  if (width !== 8) {
    writer.fill(flags, poisonWord, address, bytes, low, width);
    return;
  }
  writer.fill(flags, poisonWord, address, 4, low, 4);
  writer.fill(Flag.None, poisonWord, address + 4, 4, high, 4);
  for (const spec of doublingCopies(span, 8)) writer.copy(Flag.None, spec);
}
