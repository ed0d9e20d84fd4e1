-- Plays the bus operations in host.txt on the skeleton. README.md lists them.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use std.textio.all;

entity skeleton_host is
end entity;

architecture test of skeleton_host is
  signal clock, reset, rd, wr, busy : std_logic := '0';
  signal data_in, data_out          : std_logic_vector(7 downto 0) := x"00";
  signal address                    : std_logic_vector(15 downto 0) := x"0000";
begin
  dut : entity work.skeleton
    port map (
      clock => clock, clk_hadamard => '0', reset => reset, busy => busy, rd => rd, wr => wr,
      data_in => data_in, address_in => address, data_out => data_out
    );

  process
    file script               : text open read_mode is "host.txt";
    variable step, said       : line;
    variable operation        : character;
    variable at, value, count : natural;
    variable cycles           : natural := 0;

    procedure tick(edges : natural) is
    begin
      for edge in 1 to edges loop
        wait for 5 ns;
        clock <= '1';
        wait for 5 ns;
        clock <= '0';
      end loop;
    end procedure;

    procedure say(message : string) is
    begin
      write(said, message);
      writeline(output, said);
    end procedure;
  begin
    while not endfile(script) loop
      readline(script, step);
      read(step, operation);
      read(step, at);
      read(step, value);
      read(step, count);
      address <= std_logic_vector(to_unsigned(at, 16));
      data_in <= std_logic_vector(to_unsigned(value, 8));
      reset   <= '1' when operation = 'x' else '0';
      wr      <= '1' when operation = 'w' else '0';
      rd      <= '1' when operation = 'r' else '0';
      if operation = 'p' then
        cycles := 0;
        while busy /= '0' and cycles < count loop
          tick(1);
          cycles := cycles + 1;
        end loop;
        say("polled " & integer'image(cycles));
      else
        tick(count);
      end if;
      if operation = 'r' then
        say("read " & to_hstring(data_out));
      end if;
    end loop;
    std.env.finish;
  end process;
end architecture;
