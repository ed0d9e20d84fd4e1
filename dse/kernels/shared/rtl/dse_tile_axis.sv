// Walks one axis in tiles, and wraps round after the last. The outputs settle two cycles after
// restart_i or advance_i.
module dse_tile_axis #(
    parameter int EXTENT_BITS = 24,
    parameter int SIZE_BITS   = 12
) (
    input  logic                   clk_i,
    input  logic [EXTENT_BITS-1:0] extent_i,
    input  logic [  SIZE_BITS-1:0] tile_i,
    input  logic                   restart_i,
    input  logic                   advance_i,
    output logic [  SIZE_BITS-1:0] size_o,
    output logic                   first_o,
    output logic                   last_o
);
  localparam int BITS = EXTENT_BITS > SIZE_BITS ? EXTENT_BITS : SIZE_BITS;

  logic [BITS-1:0] left_q;
  logic last;

  assign last = left_q <= BITS'(tile_i);

  always_ff @(posedge clk_i) begin
    if (restart_i || advance_i) begin
      first_o <= restart_i || last_o;
      left_q  <= restart_i || last_o ? BITS'(extent_i) : left_q - BITS'(tile_i);
    end
    last_o <= last;
    size_o <= last ? SIZE_BITS'(left_q) : tile_i;
  end
endmodule
