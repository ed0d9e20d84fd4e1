// One multiply-accumulate cell. It passes its operands on to its neighbours a cycle later, and
// sum_o includes their product 3 + 2 * DSP_MARGIN cycles after they enter.
// Without the margin, its registers are those inside a DSP48.
module gemm_pe #(
    parameter int A_BITS     = 8,
    parameter bit A_SIGNED   = 1,
    parameter int B_BITS     = 8,
    parameter bit B_SIGNED   = 1,
    parameter int SUM_BITS   = 32,
    parameter bit DSP_MARGIN = 0  // a register on each side that is free to sit by the multiplier
) (
    input  logic                clk_i,
    input  logic [  A_BITS-1:0] a_i,
    input  logic [  B_BITS-1:0] b_i,
    input  logic                restart_i,  // two cycles before a sum's first product shows
    output logic [  A_BITS-1:0] a_o,
    output logic [  B_BITS-1:0] b_o,
    output logic                restart_o,
    output logic [SUM_BITS-1:0] sum_o
);
  localparam int PRODUCT_BITS = A_BITS + B_BITS;

  logic [A_BITS-1:0] a;
  logic [B_BITS-1:0] b;
  logic [PRODUCT_BITS-1:0] product, finished_product, product_q;
  logic [SUM_BITS-1:0] addend;

  if (DSP_MARGIN) begin : gen_margin
    always_ff @(posedge clk_i) {a, b, finished_product} <= {a_o, b_o, product};
  end else begin : gen_direct
    assign {a, b, finished_product} = {a_o, b_o, product};
  end

  if (A_SIGNED || B_SIGNED) begin : gen_signed
    logic signed [PRODUCT_BITS-1:0] wide_a, wide_b;
    assign wide_a  = {{B_BITS{A_SIGNED && a[A_BITS-1]}}, a};
    assign wide_b  = {{A_BITS{B_SIGNED && b[B_BITS-1]}}, b};
    assign product = wide_a * wide_b;
    assign addend  = SUM_BITS'($signed(product_q));
  end else begin : gen_unsigned
    assign product = a * b;
    assign addend  = SUM_BITS'(product_q);
  end

  always_ff @(posedge clk_i) begin
    a_o       <= a_i;
    b_o       <= b_i;
    restart_o <= restart_i;
    product_q <= finished_product;
    sum_o     <= (restart_o ? '0 : sum_o) + addend;
  end
endmodule
