// A small FIFO in distributed RAM. An entry shows at the output one cycle after it is pushed.
// Both flags are registered, so it also cuts the valid and ready paths.
module dse_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic             valid_i,
    output logic             ready_o,
    input  logic [WIDTH-1:0] data_i,
    output logic             valid_o,
    input  logic             ready_i,
    output logic [WIDTH-1:0] data_o
);
  localparam int INDEX_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1;
  localparam int COUNT_BITS = $clog2(DEPTH + 1);
  localparam logic [INDEX_BITS-1:0] LAST = INDEX_BITS'(DEPTH - 1);

  logic [WIDTH-1:0] entries_q[DEPTH];
  logic [INDEX_BITS-1:0] head_q, tail_q;
  logic [COUNT_BITS-1:0] count_q;
  logic push, pop;

  assign push   = valid_i && ready_o;
  assign pop    = valid_o && ready_i;
  assign data_o = entries_q[head_q];

  // Writing the free slot every cycle keeps valid_i off the wide write enable.
  always_ff @(posedge clk_i) if (ready_o) entries_q[tail_q] <= data_i;

  always_ff @(posedge clk_i) begin
    if (push) tail_q <= tail_q == LAST ? '0 : tail_q + 1'b1;
    if (pop) head_q <= head_q == LAST ? '0 : head_q + 1'b1;
    if (push && !pop) begin
      count_q <= count_q + 1'b1;
      valid_o <= 1'b1;
      ready_o <= count_q != COUNT_BITS'(DEPTH - 1);
    end else if (pop && !push) begin
      count_q <= count_q - 1'b1;
      valid_o <= count_q != COUNT_BITS'(1);
      ready_o <= 1'b1;
    end
    if (!rst_ni) begin
      head_q  <= '0;
      tail_q  <= '0;
      count_q <= '0;
      valid_o <= 1'b0;
      ready_o <= 1'b1;
    end
  end
endmodule
