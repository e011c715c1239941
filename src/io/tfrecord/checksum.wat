;; CRC-32C, sixteen bytes a round. The memory starts with the table that checksum.ts fills: entry
;; 256 * n + byte is the remainder of that byte with n zero bytes after it.
(module
  (memory (export "memory") 4)

  ;; Carries a remainder over the bytes from $at up to $end.
  (func (export "extend") (param $crc i32) (param $at i32) (param $end i32) (result i32)
    (local $word i32)
    (block $rounds
      (loop $round
        (br_if $rounds (i32.gt_u (i32.add (local.get $at) (i32.const 16)) (local.get $end)))
        (local.set $word (i32.xor (local.get $crc) (i32.load (local.get $at))))
        ;; The four terms that wait for the previous round come last, so that rounds overlap.
        (i32.load offset=0 (i32.shl (i32.load8_u offset=15 (local.get $at)) (i32.const 2)))
        (i32.load offset=1024 (i32.shl (i32.load8_u offset=14 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=2048 (i32.shl (i32.load8_u offset=13 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=3072 (i32.shl (i32.load8_u offset=12 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=4096 (i32.shl (i32.load8_u offset=11 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=5120 (i32.shl (i32.load8_u offset=10 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=6144 (i32.shl (i32.load8_u offset=9 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=7168 (i32.shl (i32.load8_u offset=8 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=8192 (i32.shl (i32.load8_u offset=7 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=9216 (i32.shl (i32.load8_u offset=6 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=10240 (i32.shl (i32.load8_u offset=5 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=11264 (i32.shl (i32.load8_u offset=4 (local.get $at)) (i32.const 2))) (i32.xor)
        (i32.load offset=12288 (i32.and (i32.shr_u (local.get $word) (i32.const 22)) (i32.const 1020))) (i32.xor)
        (i32.load offset=13312 (i32.and (i32.shr_u (local.get $word) (i32.const 14)) (i32.const 1020))) (i32.xor)
        (i32.load offset=14336 (i32.and (i32.shr_u (local.get $word) (i32.const 6)) (i32.const 1020))) (i32.xor)
        (i32.load offset=15360 (i32.and (i32.shl (local.get $word) (i32.const 2)) (i32.const 1020))) (i32.xor)
        (local.set $crc)
        (local.set $at (i32.add (local.get $at) (i32.const 16)))
        (br $round)))
    (block $words
      (loop $next
        (br_if $words (i32.gt_u (i32.add (local.get $at) (i32.const 4)) (local.get $end)))
        (local.set $word (i32.xor (local.get $crc) (i32.load (local.get $at))))
        (i32.load (i32.and (i32.shr_u (local.get $word) (i32.const 22)) (i32.const 1020)))
        (i32.load offset=1024 (i32.and (i32.shr_u (local.get $word) (i32.const 14)) (i32.const 1020))) (i32.xor)
        (i32.load offset=2048 (i32.and (i32.shr_u (local.get $word) (i32.const 6)) (i32.const 1020))) (i32.xor)
        (i32.load offset=3072 (i32.and (i32.shl (local.get $word) (i32.const 2)) (i32.const 1020))) (i32.xor)
        (local.set $crc)
        (local.set $at (i32.add (local.get $at) (i32.const 4)))
        (br $next)))
    (block $bytes
      (loop $next
        (br_if $bytes (i32.ge_u (local.get $at) (local.get $end)))
        (local.set $word (i32.xor (local.get $crc) (i32.load8_u (local.get $at))))
        (i32.load (i32.and (i32.shl (local.get $word) (i32.const 2)) (i32.const 1020)))
        (local.set $crc (i32.xor (i32.shr_u (local.get $crc) (i32.const 8))))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $next)))
    (local.get $crc)))
