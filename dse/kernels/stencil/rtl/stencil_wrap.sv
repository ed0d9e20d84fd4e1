// Brings a position in the halo of a periodic axis back onto the grid.
module stencil_wrap #(
    parameter int TURNS = 1
) (
    input  stencil::coord_t at_i,
    input  stencil::coord_t extent_i,
    output stencil::coord_t at_o
);
  always_comb begin
    at_o = at_i;
    for (int i = 0; i < TURNS; i++)
      at_o = at_o < 0 ? at_o + extent_i : at_o >= extent_i ? at_o - extent_i : at_o;
  end
endmodule
