# Whole-device counts. `gb_per_s` is one AXI port's peak; docs/devices.md says which figures are
# assumptions.
alveo-u50:
  {part: xcu50-fsvh2104-2-e, family: xcup, lut: 871680, ff: 1743360, dsp: 5952, bram: 1344,
   uram: 640, clock_mhz: 300, latency: 64, port_bits: 512, gb_per_s: 14.375, address_bits: 64}
alveo-u250:
  {part: xcu250-figd2104-2L-e, family: xcup, lut: 1728000, ff: 3456000, dsp: 12288, bram: 2688,
   uram: 1280, clock_mhz: 300, latency: 64, port_bits: 512, gb_per_s: 19.25, address_bits: 64}
zcu104:
  {part: xczu7ev-ffvc1156-2-e, family: xcup, lut: 230400, ff: 460800, dsp: 1728, bram: 312,
   uram: 96, clock_mhz: 250, latency: 40, port_bits: 128, gb_per_s: 4.8, address_bits: 64}
kv260:
  {part: xck26-sfvc784-2LV-c, family: xcup, lut: 117120, ff: 234240, dsp: 1248, bram: 144,
   uram: 64, clock_mhz: 250, latency: 40, port_bits: 128, gb_per_s: 4.8, address_bits: 64}
pynq-z2:
  {part: xc7z020clg400-1, family: xc7, lut: 53200, ff: 106400, dsp: 220, bram: 140,
   clock_mhz: 100, latency: 30, port_bits: 64, gb_per_s: 1.2}
arty-a7-35:
  {part: xc7a35ticsg324-1L, family: xc7, lut: 20800, ff: 41600, dsp: 90, bram: 50,
   clock_mhz: 100, latency: 30, port_bits: 128, gb_per_s: 1.33}
arty-a7-100:
  {part: xc7a100tcsg324-1, family: xc7, lut: 63400, ff: 126800, dsp: 240, bram: 135,
   clock_mhz: 100, latency: 30, port_bits: 128, gb_per_s: 1.33}
elastic-node-v5:
  {part: xc7s15ftgb196-1, family: xc7, lut: 8000, ff: 16000, dsp: 20, bram: 10,
   clock_mhz: 100, latency: 2, port_bits: 32, gb_per_s: 0.4}
ecp5-25f:
  {part: LFE5U-25F-6BG381C, family: ecp5, lut: 24288, ff: 24288, dsp: 28, bram: 56,
   clock_mhz: 100, latency: 20, port_bits: 128, gb_per_s: 0.8}
ecp5-85f:
  {part: LFE5U-85F-6BG381C, family: ecp5, lut: 83640, ff: 83640, dsp: 156, bram: 208,
   clock_mhz: 100, latency: 20, port_bits: 128, gb_per_s: 0.8}
ice40-up5k:
  {part: ice40-up5k-sg48, family: ice40, lut: 5280, ff: 5280, dsp: 8, bram: 30,
   clock_mhz: 24, latency: 2, port_bits: 32, gb_per_s: 0.096}
vc1902:
  {part: xcvc1902-vsva2197-2MP-e-S, family: aie, columns: 50, rows: 8, pl_start: 6, pl_columns: 39,
   clock_mhz: 1250}
ve2802:
  {part: xcve2802-vsvh1760-2MP-e-S, family: aie-ml, columns: 38, rows: 8, pl_start: 5,
   pl_columns: 28, clock_mhz: 1250}
2ve3858:
  {part: xc2ve3858-ssva2112-2MP-e-S, family: aie-mlv2, columns: 36, rows: 4, pl_start: 4,
   pl_columns: 24, clock_mhz: 1050}
