// One multiplier and its adders. It passes A on to its neighbour a cycle later, and sum_o includes
// the product 3 + 2 * DSP_MARGIN cycles after the operands enter.
// Without the margin, its registers are those inside a DSP48.
//
// With PACK = 2, B is a pair from gemm_pack. The multiplier then gives both products, which are
// parted before they are summed, so that no length of sum can carry one into the other.
module gemm_pe #(
    parameter int  A_BITS     = 8,
    parameter bit  A_SIGNED   = 1,
    parameter int  B_BITS     = 8,
    parameter bit  B_SIGNED   = 1,
    parameter int  SUM_BITS   = 32,
    parameter int  PACK       = 1,
    parameter bit  HOLDS_B    = 0,  // and adds to sum_i; otherwise it passes B on and holds the sum
    parameter bit  DSP_MARGIN = 0,  // a register on each side that is free to sit by the multiplier
    localparam int PAIR_BITS  = PACK * (B_BITS + 1) - 1
) (
    input  logic                     clk_i,
    input  logic [       A_BITS-1:0] a_i,
    input  logic [    PAIR_BITS-1:0] b_i,
    // With the B to hold, or else two cycles before a sum's first product shows
    input  logic                     restart_i,
    input  logic [PACK*SUM_BITS-1:0] sum_i,
    output logic [       A_BITS-1:0] a_o,
    output logic [    PAIR_BITS-1:0] b_o,
    output logic                     restart_o,
    output logic [PACK*SUM_BITS-1:0] sum_o
);
  localparam bit SIGNED = A_SIGNED || B_SIGNED;
  localparam int PRODUCT_BITS = A_BITS + B_BITS;
  localparam int BITS = PACK * PRODUCT_BITS;

  logic [A_BITS-1:0] a;
  logic [PAIR_BITS-1:0] b;
  logic [BITS-1:0] product, finished_product, product_q;
  logic [PACK*SUM_BITS-1:0] earlier;

  if (DSP_MARGIN) begin : gen_margin
    always_ff @(posedge clk_i) {a, b, finished_product} <= {a_o, b_o, product};
  end else begin : gen_direct
    assign {a, b, finished_product} = {a_o, b_o, product};
  end

  if (PACK == 2) begin : gen_pair
    logic signed [A_BITS:0] wide_a;
    logic signed [PRODUCT_BITS+B_BITS:0] pair;
    assign wide_a = {A_SIGNED && a[A_BITS-1], a};
    assign pair = {b[PAIR_BITS-1:B_BITS], {A_BITS{B_SIGNED && b[B_BITS-1]}}, b[B_BITS-1:0]};
    assign product = BITS'(wide_a) * BITS'(pair);
  end else if (SIGNED) begin : gen_signed
    logic signed [BITS-1:0] wide_a, wide_b;
    assign wide_a  = {{B_BITS{A_SIGNED && a[A_BITS-1]}}, a};
    assign wide_b  = {{A_BITS{B_SIGNED && b[B_BITS-1]}}, b};
    assign product = wide_a * wide_b;
  end else begin : gen_unsigned
    assign product = a * b;
  end

  assign earlier = HOLDS_B ? sum_i : (restart_o ? '0 : sum_o);

  always_ff @(posedge clk_i) begin
    a_o       <= a_i;
    restart_o <= restart_i;
    product_q <= finished_product;
    if (!HOLDS_B || restart_i) b_o <= b_i;
  end

  for (genvar i = 0; i < PACK; i++) begin : gen_sum
    logic [PRODUCT_BITS-1:0] part;
    logic [SUM_BITS-1:0] addend, borrow;

    assign part   = product_q[i*PRODUCT_BITS+:PRODUCT_BITS];
    assign addend = SIGNED ? SUM_BITS'($signed(part)) : SUM_BITS'(part);
    // A negative low product has taken one from the high one.
    assign borrow = SUM_BITS'(i == 1 && SIGNED && product_q[PRODUCT_BITS-1]);

    always_ff @(posedge clk_i)
      sum_o[i*SUM_BITS+:SUM_BITS] <= earlier[i*SUM_BITS+:SUM_BITS] + addend + borrow;
  end
endmodule
