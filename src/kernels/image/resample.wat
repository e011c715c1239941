;; The inner loops of resampler.ts. For each row of the result, blendRows mixes a few rows of the
;; source into one line, and blendColumns mixes that line's pixels, normalises and stores them. The
;; line stays in the cache, so the image is passed over once.
;;
;; Both read the tables of filter.ts. An entry is the int32 address of its first tap, then an even
;; number of int16 weights, at least four, that add up to 2^14. Taps go in pairs because
;; i32x4.dot_i16x8_s weighs and adds two neighbouring lanes in one instruction. Every shuffle is a
;; plain interleave, which is also one instruction on x64 and on arm64.
(module
  ;; Bytes 0 to 15 hold each channel's mean and bytes 16 to 31 its factor, as float32.
  (memory (export "memory") 1)

  ;; Fills the line with int16 samples that have 7 fractional bits. It works in steps of 16 samples,
  ;; so it reads and writes up to 15 more than it is asked for.
  (func (export "blendRows")
    (param $entry i32) (param $entryBytes i32) (param $rowBytes i32)
    (param $line i32) (param $lineEnd i32)
    (local $column i32) (local $tap i32) (local $weight i32) (local $entryEnd i32)
    (local $weights v128) (local $upper v128) (local $lower v128) (local $pairs v128)
    (local $zero v128) (local $sum0 v128) (local $sum1 v128) (local $sum2 v128) (local $sum3 v128)

    (local.set $column (i32.load (local.get $entry)))
    (local.set $entryEnd (i32.add (local.get $entry) (local.get $entryBytes)))
    (loop $samples
      (local.set $sum0 (local.get $zero))
      (local.set $sum1 (local.get $zero))
      (local.set $sum2 (local.get $zero))
      (local.set $sum3 (local.get $zero))
      (local.set $tap (local.get $column))
      (local.set $weight (i32.add (local.get $entry) (i32.const 4)))
      (loop $taps
        (local.set $weights (v128.load32_splat (local.get $weight)))
        (local.set $upper (v128.load (local.get $tap)))
        (local.set $tap (i32.add (local.get $tap) (local.get $rowBytes)))
        (local.set $lower (v128.load (local.get $tap)))
        (local.set $tap (i32.add (local.get $tap) (local.get $rowBytes)))

        ;; Samples 0 to 7, each beside the one below it.
        (local.set $pairs
          (i8x16.shuffle 0 16 1 17 2 18 3 19 4 20 5 21 6 22 7 23
            (local.get $upper) (local.get $lower)))
        (local.set $sum0 (i32x4.add (local.get $sum0)
          (i32x4.dot_i16x8_s (i16x8.extend_low_i8x16_u (local.get $pairs)) (local.get $weights))))
        (local.set $sum1 (i32x4.add (local.get $sum1)
          (i32x4.dot_i16x8_s (i16x8.extend_high_i8x16_u (local.get $pairs)) (local.get $weights))))

        ;; Samples 8 to 15.
        (local.set $pairs
          (i8x16.shuffle 8 24 9 25 10 26 11 27 12 28 13 29 14 30 15 31
            (local.get $upper) (local.get $lower)))
        (local.set $sum2 (i32x4.add (local.get $sum2)
          (i32x4.dot_i16x8_s (i16x8.extend_low_i8x16_u (local.get $pairs)) (local.get $weights))))
        (local.set $sum3 (i32x4.add (local.get $sum3)
          (i32x4.dot_i16x8_s (i16x8.extend_high_i8x16_u (local.get $pairs)) (local.get $weights))))

        (local.set $weight (i32.add (local.get $weight) (i32.const 4)))
        (br_if $taps (i32.lt_u (local.get $weight) (local.get $entryEnd))))

      ;; 255 * 2^7 is the largest sample, and fits a signed lane.
      (v128.store (local.get $line)
        (i16x8.narrow_i32x4_s
          (i32x4.shr_u (local.get $sum0) (i32.const 7))
          (i32x4.shr_u (local.get $sum1) (i32.const 7))))
      (v128.store offset=16 (local.get $line)
        (i16x8.narrow_i32x4_s
          (i32x4.shr_u (local.get $sum2) (i32.const 7))
          (i32x4.shr_u (local.get $sum3) (i32.const 7))))
      (local.set $column (i32.add (local.get $column) (i32.const 16)))
      (local.set $line (i32.add (local.get $line) (i32.const 32)))
      (br_if $samples (i32.lt_u (local.get $line) (local.get $lineEnd)))))

  ;; Stores red, green and blue as float32 for each entry, side by side from $target on. A pixel is
  ;; one vector, whose fourth lane means nothing and is overwritten by the next pixel.
  (func (export "blendColumns")
    (param $entry i32) (param $entryBytes i32) (param $tableEnd i32) (param $target i32)
    (local $tap i32) (local $weight i32)
    (local $pixel v128) (local $mean v128) (local $factor v128)

    (local.set $mean (v128.load (i32.const 0)))
    (local.set $factor (v128.load (i32.const 16)))
    (loop $pixels
      ;; The line's pixels are 6 bytes apart. Interleaving two gives r r g g b b.
      (local.set $tap (i32.load (local.get $entry)))
      (local.set $pixel
        (i32x4.add
          (i32x4.dot_i16x8_s
            (i8x16.shuffle 0 1 16 17 2 3 18 19 4 5 20 21 6 7 22 23
              (v128.load64_zero (local.get $tap))
              (v128.load64_zero offset=6 (local.get $tap)))
            (v128.load32_splat offset=4 (local.get $entry)))
          (i32x4.dot_i16x8_s
            (i8x16.shuffle 0 1 16 17 2 3 18 19 4 5 20 21 6 7 22 23
              (v128.load64_zero offset=12 (local.get $tap))
              (v128.load64_zero offset=18 (local.get $tap)))
            (v128.load32_splat offset=8 (local.get $entry)))))

      ;; Only a reduction by more than 2 has further taps.
      (local.set $weight (i32.add (local.get $entry) (i32.const 12)))
      (local.set $entry (i32.add (local.get $entry) (local.get $entryBytes)))
      (if (i32.lt_u (local.get $weight) (local.get $entry))
        (then
          (loop $taps
            (local.set $pixel
              (i32x4.add (local.get $pixel)
                (i32x4.dot_i16x8_s
                  (i8x16.shuffle 0 1 16 17 2 3 18 19 4 5 20 21 6 7 22 23
                    (v128.load64_zero offset=24 (local.get $tap))
                    (v128.load64_zero offset=30 (local.get $tap)))
                  (v128.load32_splat (local.get $weight)))))
            (local.set $tap (i32.add (local.get $tap) (i32.const 12)))
            (local.set $weight (i32.add (local.get $weight) (i32.const 4)))
            (br_if $taps (i32.lt_u (local.get $weight) (local.get $entry))))))

      ;; The sums now have 21 fractional bits, which the mean and the factor allow for.
      (v128.store (local.get $target)
        (f32x4.mul
          (f32x4.sub (f32x4.convert_i32x4_s (local.get $pixel)) (local.get $mean))
          (local.get $factor)))
      (local.set $target (i32.add (local.get $target) (i32.const 12)))
      (br_if $pixels (i32.lt_u (local.get $entry) (local.get $tableEnd)))))

  ;; Moves a row from blendColumns to where another layout or orientation wants it: the pixels
  ;; $pixelStep bytes apart, and their channels $channelStep apart.
  (func (export "scatterFloats")
    (param $row i32) (param $rowEnd i32)
    (param $target i32) (param $pixelStep i32) (param $channelStep i32)

    (loop $pixels
      (f32.store (local.get $target) (f32.load (local.get $row)))
      (f32.store
        (i32.add (local.get $target) (local.get $channelStep))
        (f32.load offset=4 (local.get $row)))
      (f32.store
        (i32.add (local.get $target) (i32.shl (local.get $channelStep) (i32.const 1)))
        (f32.load offset=8 (local.get $row)))
      (local.set $target (i32.add (local.get $target) (local.get $pixelStep)))
      (local.set $row (i32.add (local.get $row) (i32.const 12)))
      (br_if $pixels (i32.lt_u (local.get $row) (local.get $rowEnd)))))

  ;; The same for values of 0 to 255, which it stores as bytes.
  (func (export "scatterBytes")
    (param $row i32) (param $rowEnd i32)
    (param $target i32) (param $pixelStep i32) (param $channelStep i32)
    (local $pixel v128) (local $rounder v128)

    ;; From 2^23 on, floats are whole numbers. So adding it rounds a value into the lowest byte.
    (local.set $rounder (f32x4.splat (f32.const 0x1p23)))
    (loop $pixels
      (local.set $pixel (f32x4.add (v128.load (local.get $row)) (local.get $rounder)))
      (v128.store8_lane 0 (local.get $target) (local.get $pixel))
      (v128.store8_lane 4
        (i32.add (local.get $target) (local.get $channelStep))
        (local.get $pixel))
      (v128.store8_lane 8
        (i32.add (local.get $target) (i32.shl (local.get $channelStep) (i32.const 1)))
        (local.get $pixel))
      (local.set $target (i32.add (local.get $target) (local.get $pixelStep)))
      (local.set $row (i32.add (local.get $row) (i32.const 12)))
      (br_if $pixels (i32.lt_u (local.get $row) (local.get $rowEnd))))))
