// With PACK = 2, joins neighbouring elements so that one multiplier takes both. gemm_pe reads a
// pair as high * 2^shift + low, and extends low's sign up to high, which is made one less for that.
module gemm_pack #(
    parameter int  PAIRS     = 8,
    parameter int  BITS      = 8,
    parameter bit  SIGNED    = 1,
    parameter int  PACK      = 2,
    localparam int PAIR_BITS = PACK * (BITS + 1) - 1
) (
    input  logic [PAIRS*PACK*BITS-1:0] elements_i,
    output logic [PAIRS*PAIR_BITS-1:0] pairs_o
);
  if (PACK == 1) begin : gen_single
    assign pairs_o = elements_i;
  end else begin : gen_packed
    for (genvar i = 0; i < PAIRS; i++) begin : gen_pair
      logic [BITS-1:0] high, low;
      logic [BITS:0] lessened;
      assign {high, low} = elements_i[2*i*BITS+:2*BITS];
      assign lessened = {SIGNED && high[BITS-1], high} - {BITS'(0), SIGNED && low[BITS-1]};
      assign pairs_o[i*PAIR_BITS+:PAIR_BITS] = {lessened, low};
    end
  end
endmodule
