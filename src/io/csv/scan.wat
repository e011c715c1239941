;; The loops of the CSV parser that work on many bytes at once. Loads may pass either end of the text.
(module
  (memory (export "memory") 1)

  ;; Writes to $out the position of each delimiter, quote, CR and LF in the first $length bytes of
  ;; $text, and perhaps of some past those. Gives their number.
  (func (export "findMarks")
    (param $text i32) (param $length i32) (param $delimiter i32) (param $quote i32) (param $out i32)
    (result i32)
    (local $at i32) (local $shift i32) (local $first i32) (local $bytes v128) (local $marks i64)
    (local.set $first (local.get $out))
    (loop $next64
      (local.set $shift (i32.const 0))
      (loop $next16
        (local.set $bytes (v128.load (i32.add (i32.add (local.get $text) (local.get $at)) (local.get $shift))))
        (i8x16.eq (local.get $bytes) (i8x16.splat (local.get $delimiter)))
        (i8x16.eq (local.get $bytes) (i8x16.splat (local.get $quote))) (v128.or)
        (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x0d))) (v128.or)
        (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x0a))) (v128.or)
        (i64.shl (i64.extend_i32_u (i8x16.bitmask)) (i64.extend_i32_u (local.get $shift)))
        (local.set $marks (i64.or (local.get $marks)))
        (br_if $next16 (i32.lt_u (local.tee $shift (i32.add (local.get $shift) (i32.const 16))) (i32.const 64))))
      (block $noMark
        (loop $nextMark
          (br_if $noMark (i64.eqz (local.get $marks)))
          (i32.store (local.get $out) (i32.add (local.get $at) (i32.wrap_i64 (i64.ctz (local.get $marks)))))
          (local.set $out (i32.add (local.get $out) (i32.const 4)))
          (local.set $marks (i64.and (local.get $marks) (i64.sub (local.get $marks) (i64.const 1))))
          (br $nextMark)))
      (br_if $next64 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 64))) (local.get $length))))
    (i32.shr_u (i32.sub (local.get $out) (local.get $first)) (i32.const 2)))

  ;; The first of the marks that splitRows has not passed, and where the rows that it took end.
  (global $mark (export "mark") (mut i32) (i32.const 0))
  (global $end (export "end") (mut i32) (i32.const 0))

  ;; Finds the cells of the rows from $at on, while they are plain: one line of $width fields, not all
  ;; empty, with any quotes just around whole fields or doubled in those. $firstCells has each field's
  ;; cell in row 0, or -1. The marks end with -1. Gives the next row's number.
  (func (export "splitRows")
    (param $text i32) (param $at i32) (param $stop i32) (param $longest i32)
    (param $row i32) (param $capacity i32) (param $firstCells i32) (param $width i32)
    (param $delimiter i32) (param $quote i32) (param $isSpaced i32)
    (param $starts i32) (param $ends i32) (param $escaped i32) (param $offsets i32) (result i32)
    (local $mark i32) (local $field i32) (local $fieldsEnd i32) (local $start i32) (local $end i32)
    (local $after i32) (local $unit i32) (local $isEscaped i32) (local $filled i32) (local $cell i32)
    (local.set $mark (global.get $mark))
    (local.set $fieldsEnd (i32.add (local.get $firstCells) (i32.shl (local.get $width) (i32.const 2))))
    (loop $pass
      (if (i32.lt_u (i32.load (local.get $mark)) (local.get $at)) (then
        (local.set $mark (i32.add (local.get $mark) (i32.const 4)))
        (br $pass))))
    (block $done
      (loop $nextRow
        (global.set $mark (local.get $mark))
        (global.set $end (local.get $at))
        (br_if $done (i32.ge_s (local.get $at) (local.get $stop)))
        (br_if $done (i32.ge_s (local.get $row) (local.get $capacity)))
        (local.set $start (local.get $at))
        (local.set $field (local.get $firstCells))
        (local.set $filled (i32.const 0))
        (loop $nextField
          (br_if $done (i32.lt_s (local.tee $end (i32.load (local.get $mark))) (i32.const 0)))
          (local.set $mark (i32.add (local.get $mark) (i32.const 4)))
          (local.set $after (local.get $end))
          (local.set $isEscaped (i32.const 0))
          (if (i32.eq (local.tee $unit (i32.load8_u (i32.add (local.get $text) (local.get $end)))) (local.get $quote)) (then
            (br_if $done (i32.ne (local.get $end) (local.get $start)))
            (local.set $start (i32.add (local.get $start) (i32.const 1)))
            (loop $inQuotes
              (br_if $done (i32.lt_s (local.tee $end (i32.load (local.get $mark))) (i32.const 0)))
              (local.set $mark (i32.add (local.get $mark) (i32.const 4)))
              (local.set $unit (i32.load8_u (i32.add (local.get $text) (local.get $end))))
              (br_if $inQuotes (i32.eq (local.get $unit) (local.get $delimiter)))
              (br_if $done (i32.ne (local.get $unit) (local.get $quote)))
              ;; A quote is doubled, or the field ends right after it.
              (local.set $after (i32.add (local.get $end) (i32.const 1)))
              (br_if $done (i32.ne (i32.load (local.get $mark)) (local.get $after)))
              (local.set $mark (i32.add (local.get $mark) (i32.const 4)))
              (if (i32.eq (local.tee $unit (i32.load8_u (i32.add (local.get $text) (local.get $after)))) (local.get $quote)) (then
                (local.set $isEscaped (i32.const 1))
                (br $inQuotes))))))
          (local.set $filled (i32.or (local.get $filled) (i32.sub (local.get $end) (local.get $start))))
          (if (i32.ge_s (local.tee $cell (i32.load (local.get $field))) (i32.const 0)) (then
            (local.set $cell (i32.add (local.get $cell) (local.get $row)))
            (i32.store8 (i32.add (local.get $escaped) (local.get $cell)) (local.get $isEscaped))
            (local.set $cell (i32.shl (local.get $cell) (i32.const 2)))
            (i32.store (i32.add (local.get $starts) (local.get $cell)) (local.get $start))
            (i32.store (i32.add (local.get $ends) (local.get $cell)) (local.get $end))))
          (local.set $field (i32.add (local.get $field) (i32.const 4)))
          (local.set $start (i32.add (local.get $after) (i32.const 1)))
          (if (i32.eq (local.get $unit) (local.get $delimiter)) (then
            (if (local.get $isSpaced) (then
              (local.set $start (i32.add (local.get $start)
                (i32.eq (i32.load8_u (i32.add (local.get $text) (local.get $start))) (i32.const 0x20))))))
            (br_if $nextField (i32.lt_u (local.get $field) (local.get $fieldsEnd)))
            (br $done))))
        (br_if $done (i32.ne (local.get $field) (local.get $fieldsEnd)))
        (br_if $done (i32.eqz (local.get $filled)))
        (br_if $done (i32.gt_s (i32.sub (local.get $after) (local.get $at)) (local.get $longest)))
        (if (i32.eq (i32.load16_u (i32.add (local.get $text) (local.get $after))) (i32.const 0x0a0d)) (then
          (br_if $done (i32.ne (i32.load (local.get $mark)) (local.get $start)))
          (local.set $mark (i32.add (local.get $mark) (i32.const 4)))
          (local.set $start (i32.add (local.get $start) (i32.const 1)))))
        (i32.store (i32.add (local.get $offsets) (i32.shl (local.get $row) (i32.const 2))) (local.get $at))
        (local.set $row (i32.add (local.get $row) (i32.const 1)))
        (local.set $at (local.get $start))
        (br $nextRow)))
    (local.get $row))

  ;; Writes to $out the value of each of $count cells that is a plain decimal number, and NaN for any
  ;; other. Up to 15 digits are exact in a double, as is their power of ten, so one division rounds
  ;; correctly. $divisors holds 1, -1, 10, -10 and so on. Gives the number of NaNs.
  (func (export "readNumbers")
    (param $text i32) (param $starts i32) (param $ends i32) (param $count i32)
    (param $point i32) (param $doubtfulScale i32) (param $divisors i32) (param $out i32) (result i32)
    (local $start i32) (local $end i32) (local $minus i32) (local $length i32) (local $unread i32)
    (local $points i32) (local $hasPoint i32) (local $scale i32) (local $isPlain i32)
    (local $bytes v128) (local $fromEnd v128)
    (local.set $fromEnd (v128.const i8x16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0))
    (loop $next
      (local.set $start (i32.add (local.get $text) (i32.load (local.get $starts))))
      (local.set $end (i32.add (local.get $text) (i32.load (local.get $ends))))
      (loop $space
        (if (i32.eq (i32.load8_u (local.get $start)) (i32.const 0x20)) (then
          (br_if $space (i32.lt_u (local.tee $start (i32.add (local.get $start) (i32.const 1))) (local.get $end))))))
      ;; Signs and lengths come at random, so nothing from here on branches on them.
      (local.set $minus (i32.eq (i32.load8_u (local.get $start)) (i32.const 0x2d)))
      (local.set $length (i32.sub (i32.sub (local.get $end) (local.get $start)) (local.get $minus)))
      (local.set $bytes (v128.load (i32.sub (local.get $end) (i32.const 16))))
      (local.set $points (i8x16.bitmask (v128.and
        (i8x16.eq (local.get $bytes) (i8x16.splat (local.get $point)))
        (i8x16.gt_s (i8x16.splat (local.get $length)) (local.get $fromEnd)))))
      (local.set $hasPoint (i32.ne (local.get $points) (i32.const 0)))
      (local.set $length (i32.sub (local.get $length) (local.get $hasPoint)))
      ;; The number of digits after the last point, or 16 if there is none.
      (local.set $scale (i32.sub (i32.clz (local.get $points)) (i32.const 16)))
      ;; The digits before the point move up to close its gap, and zeros take the place of the rest.
      (local.set $bytes (v128.and
        (i8x16.sub
          (v128.bitselect (local.get $bytes) (v128.load (i32.sub (local.get $end) (i32.const 17)))
            (i8x16.gt_s (i8x16.splat (local.get $scale)) (local.get $fromEnd)))
          (i8x16.splat (i32.const 0x30)))
        (i8x16.gt_s (i8x16.splat (local.get $length)) (local.get $fromEnd))))
      (local.set $scale (i32.and (local.get $scale) (i32.const 15)))
      (i8x16.all_true (i8x16.le_u (local.get $bytes) (i8x16.splat (i32.const 9))))
      (i32.lt_u (i32.sub (local.get $length) (i32.const 1)) (i32.const 15)) (i32.and)
      (i32.ne (local.get $scale) (local.get $doubtfulScale)) (i32.and)
      (local.set $isPlain)
      ;; Digits become pairs, then fours, and then two eights.
      (local.set $bytes (i32x4.dot_i16x8_s
        (i16x8.shr_u (i16x8.mul (local.get $bytes) (i16x8.splat (i32.const 0x0a01))) (i32.const 8))
        (i32x4.splat (i32.const 0x0001_0064))))
      (local.set $bytes (i32x4.dot_i16x8_s
        (i16x8.narrow_i32x4_s (local.get $bytes) (local.get $bytes))
        (i32x4.splat (i32.const 0x0001_2710))))
      (f64.store (local.get $out) (f64.div
        (f64.convert_i64_s (i64.add
          (i64.mul (i64.extend_i32_u (i32x4.extract_lane 0 (local.get $bytes))) (i64.const 100_000_000))
          (i64.extend_i32_u (i32x4.extract_lane 1 (local.get $bytes)))))
        (f64.load (i32.add (local.get $divisors)
          (i32.shl (i32.add (i32.shl (local.get $scale) (i32.const 1)) (local.get $minus)) (i32.const 3))))))
      (if (i32.eqz (local.get $isPlain)) (then
        (f64.store (local.get $out) (f64.const nan))
        (local.set $unread (i32.add (local.get $unread) (i32.const 1)))))
      (local.set $starts (i32.add (local.get $starts) (i32.const 4)))
      (local.set $ends (i32.add (local.get $ends) (i32.const 4)))
      (local.set $out (i32.add (local.get $out) (i32.const 8)))
      (br_if $next (i32.gt_s (local.tee $count (i32.sub (local.get $count) (i32.const 1))) (i32.const 0))))
    (local.get $unread))

  ;; Lays the text of $count cells end to end from $out, with doubled quotes made single, and writes
  ;; where each ends to $cuts, after a 0. It may write 16 bytes past the end.
  (func (export "joinText")
    (param $text i32) (param $starts i32) (param $ends i32) (param $escaped i32) (param $count i32)
    (param $out i32) (param $cuts i32)
    (local $at i32) (local $end i32) (local $to i32) (local $unit i32)
    (local.set $to (local.get $out))
    (i32.store (local.get $cuts) (i32.const 0))
    (loop $next
      (local.set $at (i32.add (local.get $text) (i32.load (local.get $starts))))
      (local.set $end (i32.add (local.get $text) (i32.load (local.get $ends))))
      (if (i32.load8_u (local.get $escaped))
        (then
          (loop $nextUnit
            (i32.store8 (local.get $to) (local.tee $unit (i32.load8_u (local.get $at))))
            (local.set $to (i32.add (local.get $to) (i32.const 1)))
            (local.set $at (i32.add (local.get $at) (i32.add (i32.const 1) (i32.eq (local.get $unit) (i32.const 0x22)))))
            (br_if $nextUnit (i32.lt_u (local.get $at) (local.get $end)))))
        (else
          (loop $next16
            (v128.store (local.get $to) (v128.load (local.get $at)))
            (local.set $to (i32.add (local.get $to) (i32.const 16)))
            (br_if $next16 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
          (local.set $to (i32.sub (local.get $to) (i32.sub (local.get $at) (local.get $end))))))
      (i32.store (local.tee $cuts (i32.add (local.get $cuts) (i32.const 4))) (i32.sub (local.get $to) (local.get $out)))
      (local.set $starts (i32.add (local.get $starts) (i32.const 4)))
      (local.set $ends (i32.add (local.get $ends) (i32.const 4)))
      (local.set $escaped (i32.add (local.get $escaped) (i32.const 1)))
      (br_if $next (i32.gt_s (local.tee $count (i32.sub (local.get $count) (i32.const 1))) (i32.const 0)))))

  ;; Writes $count doubles to $out as floats.
  (func (export "toFloats") (param $at i32) (param $count i32) (param $out i32)
    (loop $next
      (f32.store (local.get $out) (f32.demote_f64 (f64.load (local.get $at))))
      (local.set $at (i32.add (local.get $at) (i32.const 8)))
      (local.set $out (i32.add (local.get $out) (i32.const 4)))
      (br_if $next (i32.gt_s (local.tee $count (i32.sub (local.get $count) (i32.const 1))) (i32.const 0)))))

  ;; Writes $count doubles to $out as 32-bit integers. Gives 0 at the first that is none.
  (func (export "toIntegers") (param $at i32) (param $count i32) (param $out i32) (result i32)
    (local $value f64) (local $whole i32)
    (loop $next
      ;; Adding 2^52 + 2^51 leaves the nearest integer in the low bits.
      (local.set $whole (i32.wrap_i64 (i64.reinterpret_f64
        (f64.add (local.tee $value (f64.load (local.get $at))) (f64.const 0x1.8p52)))))
      (if (f64.ne (f64.convert_i32_s (local.get $whole)) (local.get $value)) (then (return (i32.const 0))))
      (i32.store (local.get $out) (local.get $whole))
      (local.set $at (i32.add (local.get $at) (i32.const 8)))
      (local.set $out (i32.add (local.get $out) (i32.const 4)))
      (br_if $next (i32.gt_s (local.tee $count (i32.sub (local.get $count) (i32.const 1))) (i32.const 0))))
    (i32.const 1)))
