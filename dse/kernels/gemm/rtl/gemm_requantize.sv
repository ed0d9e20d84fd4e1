// One lane of the output stage, four cycles long: (sum + bias) * multiplier / 2^shift, rounded with
// halves going up, then saturated.
(* repeated *)
module gemm_requantize #(
    parameter int BITS   = 8,
    parameter bit SIGNED = 1,
    parameter bit SCALES = 1   // without it, there is no multiplier
) (
    input  logic               clk_i,
    input  logic [2*BITS+15:0] sum_i,
    input  logic [       31:0] bias_i,
    input  logic [       14:0] multiplier_i,
    input  logic [        5:0] shift_i,
    input  logic               relu_i,
    output logic [   BITS-1:0] data_o
);
  localparam int TOTAL_BITS = 2 * BITS + 18;
  localparam int PRODUCT_BITS = TOTAL_BITS + (SCALES ? 15 : 0);
  localparam int KEPT_BITS = BITS + (SIGNED ? 0 : 1);  // of the result as a signed number
  localparam logic [BITS-1:0] LEAST = {SIGNED, (BITS - 1)'(0)};

  logic signed [TOTAL_BITS-1:0] total_q;
  logic signed [PRODUCT_BITS-1:0] product_q;
  logic signed [PRODUCT_BITS:0] halves_q;
  logic signed [15:0] multiplier;
  logic [PRODUCT_BITS-KEPT_BITS:0] signs;
  logic [BITS-1:0] whole;
  logic negative, fits;

  assign multiplier = SCALES ? {1'b0, multiplier_i} : 16'd1;
  assign signs      = halves_q[PRODUCT_BITS:KEPT_BITS];
  assign whole      = halves_q[BITS:1];
  assign negative   = halves_q[PRODUCT_BITS];
  assign fits       = negative ? &signs && SIGNED && !relu_i : signs == '0 && whole != ~LEAST;

  always_ff @(posedge clk_i) begin
    total_q   <= {{2{SIGNED && sum_i[2*BITS+15]}}, sum_i} + TOTAL_BITS'($signed(bias_i));
    product_q <= PRODUCT_BITS'(total_q) * PRODUCT_BITS'(multiplier);
    halves_q  <= $signed({product_q, 1'b0}) >>> shift_i;
    data_o    <= fits ? whole + BITS'(halves_q[0]) : !negative ? ~LEAST : relu_i ? '0 : LEAST;
  end
endmodule
