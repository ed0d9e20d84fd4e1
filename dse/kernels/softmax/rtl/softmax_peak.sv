// The largest power so far in a row. Online, it is rounded up so that it rises by whole numbers.
module softmax_peak #(
    localparam int LANES = softmax::LANES,
    localparam int BITS  = softmax::POWER_BITS
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic [           1:0] marks_i,
    input  logic [LANES*BITS-1:0] powers_i,
    output logic [           1:0] marks_o,
    output logic [      BITS-1:0] peak_o
);
  localparam logic [BITS-1:0] ROUNDING =
      softmax::ONLINE != 0 ? BITS'(2 ** softmax::POWER_FRAC - 1) : '0;

  logic [BITS-1:0] largest;
  logic valid, last, first_q;

  softmax_tree #(
      .COUNT   (LANES),
      .BITS    (BITS),
      .OUT_BITS(BITS),
      .LARGEST (1)
  ) i_tree (
      .clk_i,
      .values_i(powers_i),
      .value_o (largest)
  );
  softmax_marks #(.CYCLES($clog2(LANES))) i_marks (
      .clk_i, .rst_ni, .marks_i, .marks_o({valid, last})
  );

  always_ff @(posedge clk_i) begin
    if (valid) first_q <= last;
    if (valid && (first_q || $signed(largest) > $signed(peak_o))) peak_o <= largest | ROUNDING;
    marks_o <= {valid, last};
    if (!rst_ni) {first_q, marks_o} <= 3'b100;
  end
endmodule
