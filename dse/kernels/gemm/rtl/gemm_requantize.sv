// One lane of the output stage, four cycles long: (sum + bias) * multiplier / 2^shift, rounded with
// halves going up, then saturated.
(* repeated *)
module gemm_requantize #(
    parameter int BITS         = 8,
    parameter bit SIGNED       = 1,
    parameter bit SCALES       = 1,  // without it, there is no multiplier
    parameter int PRODUCT_BITS = 49
) (
    input  logic                    clk_i,
    input  logic [     2*BITS+15:0] sum_i,
    input  logic [            31:0] bias_i,
    input  logic [            14:0] multiplier_i,
    input  logic [             5:0] shift_i,
    input  logic [PRODUCT_BITS-1:0] above_i,  // the product's bits that must all be its sign
    input  logic                    relu_i,
    output logic [        BITS-1:0] data_o
);
  localparam int TOTAL_BITS = 2 * BITS + 18;
  localparam int LOW_BITS = 17;  // a DSP's share of the total
  localparam int HIGH_BITS = PRODUCT_BITS - LOW_BITS;
  localparam logic [BITS-1:0] LEAST = {SIGNED, (BITS - 1)'(0)};

  logic [TOTAL_BITS-1:0] total_q;
  logic signed [15:0] multiplier;
  logic signed [HIGH_BITS-1:0] high_q;
  logic [PRODUCT_BITS-1:0] low_q, product_q;
  logic [BITS-1:0] whole_q;
  logic half_q, negative_q, overflow_q, negative, fits;

  assign multiplier = SCALES ? {1'b0, multiplier_i} : 16'd1;
  assign negative   = product_q[PRODUCT_BITS-1];
  assign fits       = !overflow_q && (negative_q ? SIGNED && !relu_i : whole_q != ~LEAST);
  assign data_o     = fits ? whole_q + BITS'(half_q) : !negative_q ? ~LEAST : relu_i ? '0 : LEAST;

  always_ff @(posedge clk_i) begin
    total_q    <= {{2{SIGNED && sum_i[2*BITS+15]}}, sum_i} + TOTAL_BITS'($signed(bias_i));
    low_q      <= PRODUCT_BITS'(total_q[LOW_BITS-1:0]) * PRODUCT_BITS'(multiplier[14:0]);
    high_q     <= HIGH_BITS'($signed(total_q[TOTAL_BITS-1:LOW_BITS])) * HIGH_BITS'(multiplier);
    product_q  <= {high_q, LOW_BITS'(0)} + low_q;
    {whole_q, half_q} <= (BITS + 1)'($signed({product_q, 1'b0}) >>> shift_i);
    negative_q <= negative;
    overflow_q <= |(above_i & (negative ? ~product_q : product_q));
  end
endmodule
