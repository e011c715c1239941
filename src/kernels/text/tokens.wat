;; Splits lines at ASCII whitespace and hashes the tokens. Loads may pass a part's end by 63 bytes.
(module
  (memory (export "memory") 1)

  ;; A bit for each of 16 bytes that is a space, or from a tab to a carriage return.
  (func $spaces (param $at i32) (result i64)
    (local $bytes v128)
    (local.set $bytes (v128.load (local.get $at)))
    (i64.extend_i32_u (i8x16.bitmask (v128.or
      (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x20)))
      (i8x16.le_u (i8x16.sub (local.get $bytes) (i8x16.splat (i32.const 9))) (i8x16.splat (i32.const 4)))))))

  ;; Writes each token's start and end to $bounds, as offsets in $text. $cuts gets a 0, and then the
  ;; number of tokens up to the end of each line. Gives the number of tokens.
  (func (export "split")
    (param $text i32) (param $starts i32) (param $ends i32) (param $lines i32)
    (param $bounds i32) (param $cuts i32) (result i32)
    (local $line i32) (local $at i32) (local $left i32) (local $out i32) (local $from i32)
    (local $inToken i64) (local $wasInToken i64) (local $edges i64)
    (local.set $out (local.get $bounds))
    (local.set $lines (i32.shl (local.get $lines) (i32.const 2)))
    (loop $nextLine
      (i32.store (i32.add (local.get $cuts) (local.get $line))
        (i32.shr_u (i32.sub (local.get $out) (local.get $bounds)) (i32.const 3)))
      (if (i32.lt_u (local.get $line) (local.get $lines)) (then
        (local.set $at (i32.load (i32.add (local.get $starts) (local.get $line))))
        (local.set $left (i32.sub (i32.load (i32.add (local.get $ends) (local.get $line))) (local.get $at)))
        (local.set $wasInToken (i64.const 0))
        (loop $next64
          (local.set $from (i32.add (local.get $text) (local.get $at)))
          (call $spaces (local.get $from))
          (i64.shl (call $spaces (i32.add (local.get $from) (i32.const 16))) (i64.const 16)) (i64.or)
          (i64.shl (call $spaces (i32.add (local.get $from) (i32.const 32))) (i64.const 32)) (i64.or)
          (i64.shl (call $spaces (i32.add (local.get $from) (i32.const 48))) (i64.const 48)) (i64.or)
          ;; What lies past the line's end counts as spaces.
          (select (i64.shl (i64.const -1) (i64.extend_i32_u (local.get $left))) (i64.const 0)
            (i32.lt_u (local.get $left) (i32.const 64))) (i64.or)
          (local.set $inToken (i64.xor (i64.const -1)))
          (local.set $edges (i64.xor (local.get $inToken)
            (i64.or (i64.shl (local.get $inToken) (i64.const 1)) (local.get $wasInToken))))
          (local.set $wasInToken (i64.shr_u (local.get $inToken) (i64.const 63)))
          (block $noEdge
            (loop $nextEdge
              (br_if $noEdge (i64.eqz (local.get $edges)))
              (i32.store (local.get $out) (i32.add (local.get $at) (i32.wrap_i64 (i64.ctz (local.get $edges)))))
              (local.set $out (i32.add (local.get $out) (i32.const 4)))
              (local.set $edges (i64.and (local.get $edges) (i64.sub (local.get $edges) (i64.const 1))))
              (br $nextEdge)))
          (local.set $at (i32.add (local.get $at) (i32.const 64)))
          (br_if $next64 (i32.ge_s (local.tee $left (i32.sub (local.get $left) (i32.const 64))) (i32.const 0))))
        (local.set $line (i32.add (local.get $line) (i32.const 4)))
        (br $nextLine))))
    (i32.shr_u (i32.sub (local.get $out) (local.get $bounds)) (i32.const 3)))

  ;; Writes the 32-bit FNV-1a of each token to $hashes. No processor can predict a word's length, so
  ;; four tokens go side by side, eight bytes a round, and a mask stops each at its end.
  (func (export "hash") (param $text i32) (param $bounds i32) (param $count i32) (param $hashes i32)
    (local $end i32) (local $at v128) (local $left v128) (local $hash v128)
    (local $first v128) (local $second v128) (local $bytes v128) (local $later v128) (local $steps i32)
    (local.set $end (i32.add (local.get $bounds) (i32.shl (local.get $count) (i32.const 3))))
    ;; Empty tokens fill up the last four.
    (memory.fill (local.get $end) (i32.const 0) (i32.const 32))
    (loop $nextFour
      (local.set $first (v128.load (local.get $bounds)))
      (local.set $second (v128.load offset=16 (local.get $bounds)))
      (local.set $at (i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27 (local.get $first) (local.get $second)))
      (local.set $left (i32x4.sub
        (i8x16.shuffle 4 5 6 7 12 13 14 15 20 21 22 23 28 29 30 31 (local.get $first) (local.get $second))
        (local.get $at)))
      (local.set $at (i32x4.add (local.get $at) (i32x4.splat (local.get $text))))
      (local.set $hash (i32x4.splat (i32.const 0x811c9dc5)))
      (loop $nextRound
        (local.set $first (v128.load64_lane 1 (i32x4.extract_lane 1 (local.get $at))
          (v128.load64_zero (i32x4.extract_lane 0 (local.get $at)))))
        (local.set $second (v128.load64_lane 1 (i32x4.extract_lane 3 (local.get $at))
          (v128.load64_zero (i32x4.extract_lane 2 (local.get $at)))))
        (local.set $bytes (i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27 (local.get $first) (local.get $second)))
        (local.set $later (i8x16.shuffle 4 5 6 7 12 13 14 15 20 21 22 23 28 29 30 31 (local.get $first) (local.get $second)))
        (local.set $steps (i32.const 8))
        (loop $nextByte
          (local.set $hash (v128.bitselect
            (i32x4.mul
              (v128.xor (local.get $hash) (v128.and (local.get $bytes) (i32x4.splat (i32.const 0xff))))
              (i32x4.splat (i32.const 0x01000193)))
            (local.get $hash)
            (i32x4.gt_s (local.get $left) (i32x4.splat (i32.const 0)))))
          (local.set $bytes (v128.or
            (i32x4.shr_u (local.get $bytes) (i32.const 8)) (i32x4.shl (local.get $later) (i32.const 24))))
          (local.set $later (i32x4.shr_u (local.get $later) (i32.const 8)))
          (local.set $left (i32x4.sub (local.get $left) (i32x4.splat (i32.const 1))))
          (br_if $nextByte (local.tee $steps (i32.sub (local.get $steps) (i32.const 1)))))
        ;; A token that has ended stays where it is, so that no load leaves the text.
        (local.set $first (i32x4.gt_s (local.get $left) (i32x4.splat (i32.const 0))))
        (local.set $at (i32x4.add (local.get $at) (v128.and (local.get $first) (i32x4.splat (i32.const 8)))))
        (br_if $nextRound (v128.any_true (local.get $first))))
      (v128.store (local.get $hashes) (local.get $hash))
      (local.set $hashes (i32.add (local.get $hashes) (i32.const 16)))
      (br_if $nextFour (i32.lt_u (local.tee $bounds (i32.add (local.get $bounds) (i32.const 32))) (local.get $end)))))

  ;; Replaces each hash with 1 plus its remainder by $buckets.
  (func (export "bucket") (param $at i32) (param $count i32) (param $buckets i32)
    (block $done
      (loop $next
        (br_if $done (i32.eqz (local.get $count)))
        (i32.store (local.get $at) (i32.add (i32.rem_u (i32.load (local.get $at)) (local.get $buckets)) (i32.const 1)))
        (local.set $at (i32.add (local.get $at) (i32.const 4)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $next)))))
