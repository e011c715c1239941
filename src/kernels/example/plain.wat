;; Parses Examples that are spelt as the usual writers spell them, and gives -1 for anything else.
;; A "range" is two addresses: a start and an end. Copies may pass either part's end by 15 bytes.
(module
  (memory (export "memory") 1)

  ;; The contents of the field at $at, if it has this tag and lies before $end. Else an end of -1.
  (func $enter (param $at i32) (param $end i32) (param $tag i32) (result i32 i32)
    (local $head i32) (local $length i32)
    (local.set $head (i32.load (local.get $at)))
    (local.set $length (i32.and (i32.shr_u (local.get $head) (i32.const 8)) (i32.const 0x7f)))
    (local.set $at (i32.add (local.get $at) (i32.const 2)))
    ;; A length of three bytes or more comes out as at least 16 KiB, which is past any $end.
    (if (i32.and (local.get $head) (i32.const 0x8000)) (then
      (local.set $length (i32.or (local.get $length) (i32.and (i32.shr_u (local.get $head) (i32.const 9)) (i32.const 0x7f80))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))))
    (local.get $at)
    (select (local.tee $length (i32.add (local.get $at) (local.get $length))) (i32.const -1)
      (i32.and
        (i32.eq (i32.and (local.get $head) (i32.const 0xff)) (local.get $tag))
        (i32.le_s (local.get $length) (local.get $end)))))

  ;; As ByteTable.find, on a copy of its three arrays.
  (func $find
    (param $start i32) (param $end i32) (param $slots i32) (param $mask i32) (param $offsets i32) (param $names i32)
    (result i32)
    (local $at i32) (local $hash i32) (local $slot i32) (local $position i32) (local $own i32)
    (local.set $hash (i32.const 0x811c9dc5))
    (local.set $at (local.get $start))
    (loop $next
      (if (i32.lt_u (local.get $at) (local.get $end)) (then
        (local.set $hash (i32.mul (i32.xor (local.get $hash) (i32.load8_u (local.get $at))) (i32.const 0x01000193)))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $next))))
    (local.set $slot (i32.xor (local.get $hash) (i32.shr_u (local.get $hash) (i32.const 15))))
    (loop $nextSlot
      (local.set $at (i32.add (local.get $slots) (i32.shl (i32.and (local.get $slot) (local.get $mask)) (i32.const 2))))
      (local.set $slot (i32.add (local.get $slot) (i32.const 2)))
      (if (i32.ge_s (local.tee $position (i32.sub (i32.load offset=4 (local.get $at)) (i32.const 1))) (i32.const 0)) (then
        (br_if $nextSlot (i32.ne (i32.load (local.get $at)) (local.get $hash)))
        (local.set $own (i32.load (local.tee $at (i32.add (local.get $offsets) (i32.shl (local.get $position) (i32.const 2))))))
        (br_if $nextSlot (i32.ne
          (i32.sub (i32.load offset=4 (local.get $at)) (local.get $own)) (i32.sub (local.get $end) (local.get $start))))
        (local.set $own (i32.sub (i32.add (local.get $names) (local.get $own)) (local.tee $at (local.get $start))))
        (loop $nextByte
          (if (i32.lt_u (local.get $at) (local.get $end)) (then
            (br_if $nextSlot (i32.ne (i32.load8_u (local.get $at)) (i32.load8_u (i32.add (local.get $own) (local.get $at)))))
            (local.set $at (i32.add (local.get $at) (i32.const 1)))
            (br $nextByte)))))))
    (local.get $position))

  ;; For each of the $rows ranges at $records, writes the range of each wanted Feature to $found, feature
  ;; after feature, and the number of its entries to $entries. What a record lacks is left as it was.
  (func (export "findFeatures")
    (param $records i32) (param $rows i32) (param $found i32) (param $entries i32)
    (param $slots i32) (param $mask i32) (param $offsets i32) (param $names i32) (result i32)
    (local $row i32) (local $at i32) (local $end i32) (local $entryEnd i32) (local $keyEnd i32)
    (local $position i32) (local $count i32)
    (block $unusual
      (loop $nextRecord
        (local.set $end (i32.load offset=4 (local.get $records)))
        (call $enter (i32.load (local.get $records)) (local.get $end) (i32.const 0x0a))
        (local.set $entryEnd) (local.set $at)
        (br_if $unusual (i32.ne (local.get $entryEnd) (local.get $end)))
        (local.set $count (i32.const 0))
        (loop $nextEntry
          (if (i32.lt_u (local.get $at) (local.get $end)) (then
            (call $enter (local.get $at) (local.get $end) (i32.const 0x0a))
            (call $enter (local.tee $entryEnd) (i32.const 0x0a))
            (local.set $keyEnd) (local.set $at)
            (br_if $unusual (i32.lt_s (local.get $keyEnd) (i32.const 0)))
            (local.set $position (call $find (local.get $at) (local.get $keyEnd)
              (local.get $slots) (local.get $mask) (local.get $offsets) (local.get $names)))
            (call $enter (local.get $keyEnd) (local.get $entryEnd) (i32.const 0x12))
            (local.set $keyEnd) (local.set $at)
            (br_if $unusual (i32.ne (local.get $keyEnd) (local.get $entryEnd)))
            (if (i32.ge_s (local.get $position) (i32.const 0)) (then
              (local.set $position (i32.add (local.get $found)
                (i32.shl (i32.add (i32.mul (local.get $position) (local.get $rows)) (local.get $row)) (i32.const 3))))
              (i32.store (local.get $position) (local.get $at))
              (i32.store offset=4 (local.get $position) (local.get $entryEnd))))
            (local.set $count (i32.add (local.get $count) (i32.const 1)))
            (local.set $at (local.get $entryEnd))
            (br $nextEntry))))
        (i32.store (i32.add (local.get $entries) (i32.shl (local.get $row) (i32.const 2))) (local.get $count))
        (local.set $records (i32.add (local.get $records) (i32.const 8)))
        (br_if $nextRecord (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (local.get $rows))))
      (return (i32.const 0)))
    (i32.const -1))

  ;; Lays the values of the $rows Features at $found end to end from $out, with the Feature from $absent
  ;; to $absentEnd for each that is empty. Writes each row's number of values to $lengths, and adds it
  ;; to $seen unless it was empty. After each byte string, $cuts gets its end. Gives the number of values.
  (func (export "readFeatures")
    (param $found i32) (param $rows i32) (param $kind i32) (param $size i32) (param $absent i32) (param $absentEnd i32)
    (param $out i32) (param $lengths i32) (param $seen i32) (param $cuts i32) (result i32)
    (local $at i32) (local $end i32) (local $stop i32) (local $to i32) (local $total i32) (local $count i32)
    (local $isPresent i32) (local $byte i32) (local $value i64) (local $shift i64)
    (local.set $to (local.get $out))
    (block $unusual
      (loop $nextRow
        (local.set $isPresent (i32.ne
          (local.tee $at (i32.load (local.get $found))) (local.tee $end (i32.load offset=4 (local.get $found)))))
        (local.set $at (select (local.get $at) (local.get $absent) (local.get $isPresent)))
        (local.set $end (select (local.get $end) (local.get $absentEnd) (local.get $isPresent)))
        (local.set $count (i32.const 0))
        (if (i32.lt_u (local.get $at) (local.get $end)) (then
          (call $enter (local.get $at) (local.get $end) (local.get $kind))
          (local.set $stop) (local.set $at)
          (br_if $unusual (i32.ne (local.get $stop) (local.get $end)))))
        (loop $nextField
          (if (i32.lt_u (local.get $at) (local.get $end)) (then
            (call $enter (local.get $at) (local.get $end) (i32.const 0x0a))
            (local.set $stop) (local.set $at)
            (br_if $unusual (i32.lt_s (local.get $stop) (i32.const 0)))
            (if (i32.eq (local.get $kind) (i32.const 0x1a)) (then
              (loop $nextInteger
                (br_if $nextField (i32.eq (local.get $at) (local.get $stop)))
                (local.set $value (local.tee $shift (i64.const 0)))
                (loop $nextByte
                  (br_if $unusual (i32.or (i32.eq (local.get $at) (local.get $stop)) (i64.gt_u (local.get $shift) (i64.const 63))))
                  (local.set $value (i64.or (local.get $value) (i64.shl
                    (i64.extend_i32_u (i32.and (local.tee $byte (i32.load8_u (local.get $at))) (i32.const 0x7f)))
                    (local.get $shift))))
                  (local.set $shift (i64.add (local.get $shift) (i64.const 7)))
                  (local.set $at (i32.add (local.get $at) (i32.const 1)))
                  (br_if $nextByte (i32.ge_u (local.get $byte) (i32.const 0x80))))
                (i64.store (local.get $to) (local.get $value))
                (local.set $to (i32.add (local.get $to) (i32.const 8)))
                (local.set $count (i32.add (local.get $count) (i32.const 1)))
                (br $nextInteger))))
            (local.set $byte (i32.sub (local.get $stop) (local.get $at)))
            (loop $next16
              (v128.store (local.get $to) (v128.load (local.get $at)))
              (local.set $to (i32.add (local.get $to) (i32.const 16)))
              (br_if $next16 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $stop))))
            (local.set $to (i32.sub (local.get $to) (i32.sub (local.get $at) (local.get $stop))))
            (local.set $at (local.get $stop))
            (if (i32.eq (local.get $kind) (i32.const 0x12))
              (then
                (br_if $unusual (i32.and (local.get $byte) (i32.const 3)))
                (local.set $count (i32.add (local.get $count) (i32.shr_u (local.get $byte) (i32.const 2)))))
              (else
                (i32.store (local.tee $cuts (i32.add (local.get $cuts) (i32.const 4))) (i32.sub (local.get $to) (local.get $out)))
                (local.set $count (i32.add (local.get $count) (i32.const 1)))))
            (br $nextField))))
        (br_if $unusual (i32.and (i32.ge_s (local.get $size) (i32.const 0)) (i32.ne (local.get $count) (local.get $size))))
        (i32.store (local.get $lengths) (local.get $count))
        (i32.store (local.get $seen) (i32.add (i32.load (local.get $seen)) (i32.mul (local.get $count) (local.get $isPresent))))
        (local.set $total (i32.add (local.get $total) (local.get $count)))
        (local.set $found (i32.add (local.get $found) (i32.const 8)))
        (local.set $lengths (i32.add (local.get $lengths) (i32.const 4)))
        (local.set $seen (i32.add (local.get $seen) (i32.const 4)))
        (br_if $nextRow (local.tee $rows (i32.sub (local.get $rows) (i32.const 1)))))
      (return (local.get $total)))
    (i32.const -1)))
